"""`symaudit ui` writes the runs of its user's other commands, through a socket with a key."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from threading import Thread

from ..measuring.cache import code_hash, digest
from ..runtime.environment import home
from ..runtime.files import write_atomically
from ..servers import calls
from ..servers.announcement import running_ui
from . import store

_OWNER_ONLY = 0o600


@contextmanager
def offered() -> Iterator[None]:
    """Only for the home's own store, since another may need the credentials of the command."""
    key = secrets.token_bytes()
    try:
        listener = Listener(backlog=16, authkey=key) if store.own_database() else None
    except OSError:  # the path of TMPDIR is too long for a socket
        listener = None
    if not listener:
        yield
        return
    offer = {"address": listener.address, "key": key.hex(), "terms": _terms()}
    Thread(target=_accept, args=(listener,), daemon=True).start()
    try:
        write_atomically(_file(), json.dumps(offer).encode(), mode=_OWNER_ONLY)
        yield
    finally:
        _file().unlink(missing_ok=True)
        listener.close()


def found() -> calls.Exchange | None:
    """None unless a `symaudit ui` runs that would write just what this process would."""
    with suppress(OSError, ValueError):
        with _file().open("rb") as file:
            # Replies are unpickled, so in a shared home another user's are not to be trusted.
            is_own = os.fstat(file.fileno()).st_uid == getattr(os, "getuid", int)()
            offer = json.load(file)
        if is_own and running_ui() and offer["terms"] == _terms():
            return partial(_ask, offer["address"], bytes.fromhex(offer["key"]))
    return None


def _terms() -> str:
    """The same code and variables, and a database that has not been replaced meanwhile."""
    database = store.own_database()
    variables = {name: value for name, value in os.environ.items() if name.startswith("MLFLOW_")}
    code = code_hash((Path(__file__).parent,), ("symaudit",))
    return digest(code, ascii(sorted(variables.items())), database and database.stat().st_ino)


def _ask(address: str, key: bytes, request: bytes) -> bytes:
    try:
        with Client(address, authkey=key) as connection:
            connection.send_bytes(request)
            return connection.recv_bytes()
    except AuthenticationError as error:
        raise calls.NoReplyError from error


def _accept(listener: Listener) -> None:
    # A caller that fails the handshake must not end the service. Any other failure does.
    with listener, suppress(OSError):
        while True:
            with suppress(AuthenticationError, EOFError, ConnectionError):
                Thread(target=_answer, args=(listener.accept(),), daemon=True).start()


def _answer(connection: Connection) -> None:
    with connection, suppress(OSError, EOFError):
        connection.send_bytes(calls.answer(connection.recv_bytes()))


def _file() -> Path:
    return home() / "recorder.json"
