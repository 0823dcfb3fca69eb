"""`symaudit model`: finding a trained model, testing it on a dataset, and showing that."""
