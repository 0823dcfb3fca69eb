"""The command line that repeats an audit or a trial."""

import shlex

from ..report.model import Report, Settings

# Written even at their defaults, which a later release may change.
_ALWAYS = ("rows", "seed")
_IF_SET = ("max_download", "unit", "atoms", "scorer", "protocol", "origin", "effort")


def repeat_command(report: Report) -> str:
    """One line, safe to paste into a shell whatever the names in it hold."""
    dataset, settings, defaults = report.dataset, report.settings, Settings()
    # A trial chooses its own tests.
    names_tests = not report.trials and not set(settings.tests) >= set(defaults.tests)
    options: list[tuple[str, object]] = [
        ("config", dataset.config),
        ("split", dataset.split),
        ("revision", dataset.revision if dataset.location == "hub" else None),
        ("group", report.group),
        *((name, getattr(settings, name)) for name in _ALWAYS),
        ("tests", ",".join(settings.tests) if names_tests else None),
        *(("label", label) for label in settings.labels),
        *(("column", f"{role}={name}") for role, name in sorted(settings.columns.items())),
        *(
            (name.replace("_", "-"), getattr(settings, name))
            for name in _IF_SET
            if getattr(settings, name) != getattr(defaults, name)
        ),
    ]
    source = f"./{dataset.source}" if dataset.source.startswith("-") else dataset.source
    words = ["symaudit", "trial" if report.trials else "run", _quote(source)]
    for name, value in options:
        if value is not None:
            words.append(
                f"--{name}{'=' if str(value).startswith('-') else ' '}{_quote(str(value))}"
            )
    return " ".join([*words, "--ordered"] if settings.ordered else words)


def _quote(word: str) -> str:
    """Shell quoting that also spells out whatever could end a line, a code block or a comment."""
    if word.isprintable() and not set(word) & set("<`"):
        return shlex.quote(word)
    spelled = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in "<>`'\\" else f"\\x{byte:02x}"
        for byte in word.encode(errors="backslashreplace")
    )
    return f"$'{''.join(spelled)}'"
