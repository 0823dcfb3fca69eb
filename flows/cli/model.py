"""`symaudit model`. Imports nothing heavy until it runs."""

import argparse
from typing import Any

from .arguments import add_source


def add_options(parser: argparse.ArgumentParser) -> None:
    add_source(parser)


def model(source: str, **options: Any) -> int:
    raise NotImplementedError
