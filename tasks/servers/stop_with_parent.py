"""Runs the command in its arguments until stdin closes, so no server outlives a killed parent."""

import os
import subprocess
import sys
import threading
from contextlib import suppress

import psutil

GRACE_S = 10


def _stop_children_when_stdin_closes() -> None:
    os.read(sys.stdin.fileno(), 1)
    children = psutil.Process().children(recursive=True)
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for child in children:
            with suppress(psutil.NoSuchProcess):
                stop(child)
        _, children = psutil.wait_procs(children, timeout=GRACE_S)


if __name__ == "__main__":
    server = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    threading.Thread(target=_stop_children_when_stdin_closes, daemon=True).start()
    sys.exit(server.wait())
