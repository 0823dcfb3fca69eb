"""The Prefect task for work that must happen every time. `.fn` is the plain function."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import opaque
from pydantic import BaseModel

P = ParamSpec("P")
R = TypeVar("R")


class _Step(Task[P, R]):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        # Prefect would search each number of a report for futures, twice.
        given = [opaque(it) if isinstance(it, BaseModel) else it for it in arguments]
        return super().__call__(*given, **options)


def step(run_name: Callable[..., str]) -> Callable[[Callable[P, R]], Task[P, R]]:
    """`run_name` gets the arguments of each call by their names."""

    def named(parameters: dict[str, Any]) -> str:
        return run_name(**parameters)

    def decorate(function: Callable[P, R]) -> Task[P, R]:
        return _Step(
            function,
            name=function.__name__.replace("_", "-"),
            task_run_name=cast(Any, named),
            cache_policy=NO_CACHE,
            persist_result=False,
        )

    return decorate
