"""A copy of a dataset, with every row in a random pose."""

from .copying import write_copy
from .order import Order

__all__ = ["Order", "write_copy"]
