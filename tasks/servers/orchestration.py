"""Which Prefect server a command uses: the user's, that of `symaudit ui`, or one of its own.

Prefect would start an ephemeral server by itself, but only once the flow is called, and with its
tracebacks on our terminal. Started here, it boots while this process imports and finds the data.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..runtime.environment import home
from ..runtime.errors import ServiceError, without_password
from ..runtime.locks import locked
from ..runtime.startup import importing
from .announcement import running_ui
from .leftovers import RECORDED_WITHIN_S, cleared_up_after_a_kill
from .process import HOST, Server, app_command, free_port, started

_APP = app_command("prefect_app")
_EPHEMERAL = {
    "PREFECT__SERVER_EPHEMERAL": "1",
    # With no blocks to register, the memo would only import every plugin, and with them Dask.
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_UI_ENABLED": "false",
}


def configured_api_url() -> str | None:
    """The server that the user chose, in the environment or in one of Prefect's files."""
    if url := os.environ.get("PREFECT_API_URL"):
        return url
    prefect_home = Path(os.environ.get("PREFECT_HOME", "~/.prefect")).expanduser()
    profiles = os.environ.get("PREFECT_PROFILES_PATH", prefect_home / "profiles.toml")
    # Asking Prefect costs its import, which would delay the start of our own server.
    if not any(
        Path(file).exists() for file in (profiles, "prefect.toml", "pyproject.toml", ".env")
    ):
        return None
    from prefect.settings import get_current_settings

    return get_current_settings().api.url


def must_start_server() -> bool:
    """Whether a `session` has one to wait for."""
    return not (configured_api_url() or _ui_api_url())


def _ui_api_url() -> str | None:
    ui = running_ui()
    return f"{ui.prefect}/api" if ui and ui.prefect else None


@contextmanager
def local_server(*, ephemeral: bool, port: int = 0) -> Iterator[Callable[[], Server]]:
    """Start a server on the home's database. Yields a function that waits for it to be up."""
    folder = home() / "prefect"
    folder.mkdir(exist_ok=True)
    unfinished = folder / "unfinished"
    port = free_port(port)
    env = {
        "PREFECT_HOME": str(folder),
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # By default any page in the user's browser may call the API.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://{HOST}:{port}",
        # By default each state of each task is a transaction, which costs more than a cached test.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": str(RECORDED_WITHIN_S),
    } | (_EPHEMERAL if ephemeral else {})

    with ExitStack() as running, ExitStack() as creating:
        # Creating the database survives neither a second process nor being killed half-way.
        creating.enter_context(locked(home(), "prefect database", "Prefect's first start"))
        if unfinished.exists():
            for leftover in [*folder.glob("prefect.db*"), *folder.glob("memo_store.toml")]:
                leftover.unlink()
        is_new = not (folder / "prefect.db").exists()
        if is_new:
            unfinished.touch()
        else:
            creating.close()
        server = running.enter_context(
            started("Prefect", _APP, port=port, health_path="/api/health", home=home(), env=env)
        )

        def ready() -> Server:
            server.wait_until_ready()
            if is_new:
                unfinished.unlink(missing_ok=True)
            creating.close()
            return server

        try:
            yield ready
        finally:
            running.close()


@contextmanager
def session(*, scheduling: bool = False) -> Iterator[Callable[[], str]]:
    """Yields a function to call between the imports and the first flow.

    It connects, and returns the address of the server's UI. With `scheduling`, a server of our own
    is a full one, and never that of `symaudit ui`, which may stop at any time.
    """
    with ExitStack() as stack, ExitStack() as starting:
        starting.enter_context(importing())
        users_url = configured_api_url()
        url = users_url or (None if scheduling else _ui_api_url())
        ready = None if url else stack.enter_context(local_server(ephemeral=not scheduling))

        def connect() -> str:
            from prefect.context import refresh_global_settings_context

            os.environ["PREFECT_API_URL"] = f"{ready().url}/api" if ready else str(url)
            refresh_global_settings_context()
            if users_url:
                _check_answers(users_url)
            stack.enter_context(cleared_up_after_a_kill(os.environ["PREFECT_API_URL"]))
            stack.callback(_send_pending_records)
            starting.close()
            return page_of(os.environ["PREFECT_API_URL"])

        yield connect


def page_of(api_url: str) -> str:
    return without_password(api_url).removesuffix("/api")


def _check_answers(api_url: str) -> None:
    from httpx import HTTPError, HTTPStatusError, InvalidURL
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            client.hello().json()
    except (HTTPError, InvalidURL, ValueError) as error:
        fault = "does not answer"
        if isinstance(error, HTTPStatusError):
            fault = f"answers with status {error.response.status_code}"
        raise ServiceError(
            f"Prefect at {without_password(api_url)} {fault}; start it, or mend or unset "
            "PREFECT_API_URL, which looks like http://host:4200/api."
        ) from None


def _send_pending_records() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    EventsWorker.drain_all(timeout=10)
    APILogWorker.drain_all(timeout=10)
