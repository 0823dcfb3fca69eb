"""The command line that repeats an audit or a trial."""

import shlex
from typing import Any

from ..report import Report
from ..settings import SETTINGS, flag


def repeat_command(report: Report) -> str:
    """One line, safe to paste into a shell whatever the names in it hold."""
    dataset, command = report.dataset, "trial" if report.trials else "run"
    given = {
        "config": dataset.config,
        "split": dataset.split,
        "revision": dataset.revision if dataset.location == "hub" else None,
        "group": report.group,
        **{name: getattr(report.settings, name) for name, how in SETTINGS.items() if how.repeated},
        **report.settings.chosen(),
    }
    source = f"./{dataset.source}" if dataset.source.startswith("-") else dataset.source
    words = ["symaudit", command, _quote(source)]
    for name, value in given.items():
        if value is not None and command not in SETTINGS[name].not_for:
            words += _flags(name, value)
    return " ".join(words)


def _flags(name: str, value: Any) -> list[str]:
    if value is True:
        return [flag(name)]
    if isinstance(value, dict):
        value = [f"{key}={each}" for key, each in sorted(value.items())]
    if not isinstance(value, list):
        value = [str(value)]
    elif SETTINGS[name].parse:
        value = [",".join(value)]
    return [f"{flag(name)}{'=' if text.startswith('-') else ' '}{_quote(text)}" for text in value]


def _quote(word: str) -> str:
    """Shell quoting that also spells out whatever could end a line, a code block or a comment."""
    if word.isprintable() and not set(word) & set("<`"):
        return shlex.quote(word)
    spelled = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in "<>`'\\" else f"\\x{byte:02x}"
        for byte in word.encode(errors="backslashreplace")
    )
    return f"$'{''.join(spelled)}'"
