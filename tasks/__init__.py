"""The outside world: data, the cache, MLflow, the Hub, the terminal."""
