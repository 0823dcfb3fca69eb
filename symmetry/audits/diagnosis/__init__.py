"""The diagnosis: which subgroups leave the distribution of the rows as it is?"""

from .search import run_diagnosis

__all__ = ["run_diagnosis"]
