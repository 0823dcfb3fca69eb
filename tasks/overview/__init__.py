"""The current verdict of every dataset in MLflow: as text, as JSON and as a static site."""
