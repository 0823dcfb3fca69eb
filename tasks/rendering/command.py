"""The command line that repeats an audit or a trial."""

import re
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
    if dataset.location == "memory":
        return _python_call(given)
    source = f"./{dataset.source}" if dataset.source.startswith("-") else dataset.source
    words = ["symaudit", command, shell_word(source)]
    for name, value in given.items():
        if value is not None and command not in SETTINGS[name].not_for:
            words += flag_words(name, value)
    return " ".join(words)


def unbroken_parts(command: str) -> list[str]:
    """Each flag whole, with its value: a browser would break the line after its hyphens."""
    return re.split(r" (?=--[a-z])", command)


def _python_call(given: dict[str, Any]) -> str:
    stated = {name: _listed(value) for name, value in given.items() if value is not None}
    del stated["config"]
    arguments = ", ".join(f"{name}={value!r}" for name, value in stated.items())
    return f"audit_data(data, settings=Settings({arguments}))"


def _listed(value: Any) -> Any:
    """A report holds the columns by role, and the settings as they are typed."""
    if isinstance(value, dict):
        return [f"{key}={each}" for key, each in sorted(value.items())]
    return value


def flag_words(name: str, value: Any) -> list[str]:
    if value is True:
        return [flag(name)]
    if not isinstance(value := _listed(value), list):
        value = [str(value)]
    elif SETTINGS[name].parse:
        value = [",".join(value)]
    return [with_value(flag(name), text) for text in value]


def with_value(spelled_flag: str, text: str) -> str:
    return spelled_flag + ("=" if text.startswith("-") else " ") + shell_word(text)


def shell_word(word: str) -> str:
    """Shell quoting that also spells out whatever could end a line, a code block or a comment."""
    if word.isprintable() and not set(word) & set("<`"):
        return shlex.quote(word)
    spelled = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in "<>`'\\" else f"\\x{byte:02x}"
        for byte in word.encode(errors="backslashreplace")
    )
    return f"$'{''.join(spelled)}'"
