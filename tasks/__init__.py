"""The outside world: data, the cache, MLflow, the Hub, the terminal."""

from .runtime.environment import configure_libraries

# Here, since a Dask worker imports the tasks and never the flows.
configure_libraries()
