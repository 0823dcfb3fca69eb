"""Loads MLflow, and answers the calls on stdin until that closes."""

import os
import pickle
import signal
import sys

from ..runtime.startup import importing
from ..servers.calls import answer
from .store import warm_up


def main() -> None:
    # A library that prints must not garble a reply.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with importing():
        warm_up()
    while True:
        try:
            request = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        # A run that is cut short ends as FAILED. At any other time there is nothing to finish.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        reply = answer(request)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    # Ctrl-C is for the command, which then ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    main()
