"""A server in a child process, with its output in a log file."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from ..runtime.errors import ServiceError

HOST = "127.0.0.1"
STARTUP_LIMIT_S = 300
# -P: a file in the user's working folder must not shadow a library.
_RUN_MODULE = (sys.executable, "-P", "-m")


@dataclass(frozen=True)
class Server:
    name: str
    port: int
    health_path: str
    log: Path
    process: subprocess.Popen[bytes]

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def check_running(self) -> None:
        if self.process.poll() is not None:
            raise ServiceError(f"The {self.name} server stopped; see {self.log}.")

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + STARTUP_LIMIT_S
        while not self._is_healthy():
            self.check_running()
            if time.monotonic() > deadline:
                raise ServiceError(f"The {self.name} server did not start; see {self.log}.")
            time.sleep(0.05)

    def _is_healthy(self) -> bool:
        connection = HTTPConnection(HOST, self.port, timeout=5)
        try:
            connection.request("GET", self.health_path)
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()


@contextmanager
def started(
    name: str, command: list[str], *, port: int, health_path: str, home: Path, env: dict[str, str]
) -> Iterator[Server]:
    """Run `python -m command` while the block lasts. It does not wait for the server to be up."""
    log = home / "logs" / f"{name.lower()}.log"
    log.parent.mkdir(exist_ok=True)
    supervisor = [*_RUN_MODULE, f"{__package__}.stop_with_parent"]
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [*supervisor, *_RUN_MODULE, *command, "--host", HOST, "--port", str(port)],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.STDOUT,
            cwd=home,
            env=os.environ | env,
            # After Ctrl-C the flow still needs the server, to record that it was interrupted.
            start_new_session=True,
        ) as process,
    ):
        yield Server(name, port, health_path, log, process)


def app_command(module: str) -> list[str]:
    """Serves what `create` of that module in this package returns."""
    return ["uvicorn", "--factory", f"{__package__}.{module}:create", "--log-level", "warning"]


def free_port(preferred: int = 0) -> int:
    with suppress(OSError), socket.create_server((HOST, preferred)) as probe:
        return int(probe.getsockname()[1])
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])
