"""The Prefect task for work that must happen every time. `.fn` is the plain function."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from prefect import Task
from prefect.cache_policies import NO_CACHE

P = ParamSpec("P")
R = TypeVar("R")


def step(run_name: Callable[..., str]) -> Callable[[Callable[P, R]], Task[P, R]]:
    """`run_name` gets the arguments of each call by their names."""

    def named(parameters: dict[str, Any]) -> str:
        return run_name(**parameters)

    def decorate(function: Callable[P, R]) -> Task[P, R]:
        return Task(
            function,
            name=function.__name__.replace("_", "-"),
            task_run_name=cast(Any, named),
            cache_policy=NO_CACHE,
            persist_result=False,
        )

    return decorate
