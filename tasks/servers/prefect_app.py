"""Prefect's own server, as a factory for uvicorn."""

from typing import Any

from ..runtime.startup import importing


def create() -> Any:
    with importing():
        from prefect.server.api.server import create_app

        return create_app()
