"""The report of an audit: its model, its JSON, and what its dataset is called."""

from .model import Report

__all__ = ["Report"]
