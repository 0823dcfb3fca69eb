"""What all our Prefect flows have in common."""

import json
import logging
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from prefect import Flow, get_client
from prefect.exceptions import ParameterTypeError
from prefect.runtime import flow_run
from pydantic_core import to_jsonable_python

from ..servers.leftovers import noting_the_run
from .environment import configure_libraries
from .names import as_text, inline

P = ParamSpec("P")
R = TypeVar("R")


class _ConfiguredFlow(Flow[P, R]):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        # Prefect reaches for its server before the flow's own code runs.
        configure_libraries()
        return super().__call__(*arguments, **options)

    def validate_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Prefect would log each refused value in full, and name every item of a list."""
        logger, silence = logging.getLogger("prefect.flows"), logging.Filter("no such logger")
        logger.addFilter(silence)
        try:
            return super().validate_parameters(parameters)
        except ParameterTypeError as error:
            raise ParameterTypeError("\n".join(str(error).splitlines()[:4])) from None
        finally:
            logger.removeFilter(silence)

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """The copy that Prefect shows. Its server takes no path that is not UTF-8."""
        try:
            # Prefect's own way imports FastAPI, which takes a tenth of a cached audit.
            plain = to_jsonable_python(parameters)
        except ValueError:
            plain = super().serialize_parameters(parameters)
        text = json.dumps(plain, ensure_ascii=False)
        return json.loads(text.encode(errors="replace"))


def flow(
    name: str, run_name: Callable[..., str], **options: Any
) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """`run_name` gets the arguments of each run by their names."""

    def named() -> str:
        return inline(as_text(run_name(**flow_run.get_parameters())))

    def decorate(function: Callable[P, R]) -> Flow[P, R]:
        @wraps(function)
        def noted(*arguments: P.args, **given: P.kwargs) -> R:
            configure_libraries()
            with noting_the_run():
                return function(*arguments, **given)

        return _ConfiguredFlow(
            noted, name=name, flow_run_name=named, persist_result=False, **options
        )

    return decorate


def rename_run(name: str) -> None:
    """For a flow that learns only as it runs which datasets it is about."""
    if run_id := flow_run.get_id():
        with get_client(sync_client=True) as client:
            client.set_flow_run_name(UUID(run_id), name)
