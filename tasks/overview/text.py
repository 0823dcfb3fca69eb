"""The collection for the terminal, and as lines of JSON."""

import json
from datetime import UTC, datetime

from ..drawing import formats
from ..report.naming import title
from ..runtime.names import inline
from ..settings import SETTINGS
from ..tracking import store
from ..tracking.history import History, LoggedAudit
from .collection import Collection

# A longer name takes its own room, and does not widen every line.
_WIDEST_NAME = 44


def in_words(collection: Collection) -> str:
    if not (collection.audited or collection.missed):
        return (
            f"MLflow at {store.shown_uri()} has no audit in the experiment "
            f"{store.experiment_name()}; make one with `symaudit run` or `symaudit watch`."
        )
    names = [*(title(each.current) for each in collection.audited), *map(title, collection.missed)]
    width = min(_WIDEST_NAME, max(map(len, names)))
    parts = {
        "Changed": [_line(each, width) for each in collection.audited if each.change],
        "Unchanged or new": [_line(each, width) for each in collection.audited if not each.change],
        "Skipped or failed": [
            f"  {title(each):<{width}}  {each.status:<12}  {formats.one_line(each.reason)}"
            for each in collection.missed
        ],
    }
    blocks = ("\n".join([heading, *lines]) for heading, lines in parts.items() if lines)
    return "\n\n".join([*blocks, collection.tally])


def json_lines(collection: Collection) -> str:
    return "\n".join(json.dumps(h.current.as_json(h.previous)) for h in collection.audited)


def day(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).date().isoformat()


def tested_under(audit: LoggedAudit) -> str:
    variant = (SETTINGS[name].heading.format(value=value) for name, value in audit.subject.variant)
    off_main = ["not the data on main"] if audit.off_main else []
    return formats.one_line(", ".join([audit.subject.group, *variant, *off_main]))


def _line(history: History, width: int) -> str:
    now = history.current
    figure = "" if now.m is None else f"m = {now.m:.3f}"
    remarks = [f"was {history.change.was.in_words}"] if history.change else []
    remarks += [f"{test}: {verdict}" for test, verdict in now.other_findings.items()]
    remarks += [f"in {inline(now.source)}"] if now.location != "hub" else []
    cells = (
        f"{title(now):<{width}}",
        f"{now.verdict or 'not tested':<12}",
        f"{figure:<9}",
        day(now.started),
        f"{(now.revision or '')[:7]:<7}",
        tested_under(now),
        "; ".join(remarks),
    )
    return f"  {'  '.join(cells)}".rstrip()
