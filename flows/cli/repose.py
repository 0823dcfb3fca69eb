"""`symaudit repose`. Imports nothing heavy until it runs."""

import argparse
from pathlib import Path
from typing import Any

from ...symmetry.options import declared
from ...tasks.loading.options import DataOptions
from ...tasks.runtime import terminal
from ...tasks.settings import flag
from .arguments import add_named, add_source

# What these mean for a copy. The other data options only shape an audit's sample.
_PURPOSES = {
    "config": "repeatable; default: all",
    "split": "repeatable; default: all",
    "revision": "branch, tag or commit",
    "seed": "draws the poses; default: 0",
    "max_download": "refuse a larger download, such as 500MB; default: no limit",
    "labels": "repeatable; how a column turns. KIND: scalar vector pseudovector tensor atom-vector",
    "columns": "",
    "coordinates": "",
}


def add_options(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    add_named(parser, ["group"])
    parser.add_argument(
        "--drop",
        action="append",
        metavar="COL",
        help="repeatable; leave out a column, or the files that go with each row",
    )
    data = parser.add_argument_group("data")
    add_named(data, declared(DataOptions))
    for action in data._group_actions:
        action.help = _PURPOSES.get(action.dest, argparse.SUPPRESS) or action.help


def repose(
    source: str,
    *,
    out: Path,
    group: str | None = None,
    drop: list[str] | None = None,
    **given: Any,
) -> int:
    from ...tasks.reposing import Order, write_copy
    from . import INTERRUPTED

    # They are accepted, so that the options of an audit can be pasted.
    if idle := [flag(name) for name in given if name not in _PURPOSES]:
        terminal.say(f"{', '.join(idle)}: ignored, since the copy has every row in full.")
    options = DataOptions(**{name: given[name] for name in given.keys() & _PURPOSES})
    order = Order(source, options, group, tuple(drop or ()), given.get("max_download"))
    try:
        copy = write_copy(order, out)
    except KeyboardInterrupt:
        terminal.say("symaudit: interrupted; no copy was written.")
        return INTERRUPTED
    terminal.show_result(copy.summary(out))
    return 0
