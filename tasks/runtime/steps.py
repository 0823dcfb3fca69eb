"""The Prefect task for work that must happen every time. `.fn` is the plain function."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE

P = ParamSpec("P")
R = TypeVar("R")


def step(function: Callable[P, R]) -> Task[P, R]:
    name = function.__name__.replace("_", "-")
    return Task(function, name=name, cache_policy=NO_CACHE, persist_result=False)
