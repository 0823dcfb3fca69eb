"""python -m tests.hub ROOT: prints its URL and serves until stopped."""

import argparse
import contextlib
import sys
import threading
from pathlib import Path

from .stub import HubStub


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tests.hub", description="Serve ROOT/<owner>/<name>/ as Hub datasets."
    )
    parser.add_argument("root", type=Path, metavar="ROOT")
    parser.add_argument("--port", type=int, default=0, help="0 picks a free port")
    parser.add_argument("--page-size", type=int, default=1000, help="most items in one listing")
    args = parser.parse_args()
    try:
        hub = HubStub(args.root, args.port, page_size=args.page_size)
    except OSError as error:
        parser.error(str(error))
    with hub, contextlib.suppress(KeyboardInterrupt):
        print(hub.url, flush=True)
        print("export", *(f"{name}={value}" for name, value in hub.env().items()), file=sys.stderr)
        threading.Event().wait()


if __name__ == "__main__":
    main()
