"""The text between the markers: the entries for people, and again as data for the next audit."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from ...symmetry.errors import InputError
from ..rendering import figure, wording
from ..rendering.command import repeat_command
from ..rendering.pose_calls import PoseCall
from ..report import Report
from . import escaping, markers, summary
from .entries import Entry, Key

HIDDEN_FOLDER = ".symaudit"
# In characters: room for some fifty columns.
_LONGEST_CALL = 1500
_DATA = re.compile(rb"<!--\s*symaudit:data\b(.*?)(?:-->|\Z)", re.DOTALL | re.IGNORECASE)
# These occur only inside JSON strings, where they can be spelled as escapes.
_UNSAFE_IN_COMMENT = re.compile(r"[<>&$`|(]|-(?=-)")


def report_path(key: Key) -> str:
    return f"{HIDDEN_FOLDER}/{key.slug}/report.json"


def figure_path(key: Key) -> str:
    return f"{HIDDEN_FOLDER}/{key.slug}/figure.svg"


def read_entries(card: bytes) -> dict[Key, Entry]:
    """The entries of a card. Raises InputError if its markers or their data are damaged."""
    layout = markers.cut(card)
    runs = defaultdict(list)
    for data in _DATA.finditer(layout.section):
        line = len((layout.before + layout.section[: data.start() + 1]).splitlines())
        try:
            report = Report.from_json(data[1], f"The symaudit:data on line {line} of README.md")
        except InputError as error:
            if error.__cause__ is None:
                raise
            raise InputError(
                f"The symaudit:data on line {line} of README.md is damaged; "
                "restore or delete that line and publish again."
            ) from error
        runs[Key.of(report)].append(report)
    return {
        key: Entry(
            tuple(reports),
            has_files=f"{report_path(key)})".encode() in layout.section,
            is_outdated=_outdated_mark(key).encode() in layout.section,
        )
        for key, reports in runs.items()
    }


def write_entries(card: bytes, entries: Mapping[Key, Entry], files_url: str = "") -> bytes:
    """`card` with exactly these entries, or with no section if there are none.

    `files_url` is put in front of the links into the hidden folder.
    """
    layout = markers.cut(card)
    if not entries:
        return layout.without_section()
    ordered = [entries[key] for key in sorted(entries, key=lambda key: key.order)]
    return layout.with_section("\n\n".join(_section(ordered, files_url)) + "\n")


def _section(entries: list[Entry], files_url: str) -> Iterator[str]:
    reports = [entry.combined() for entry in entries]
    yield "<!-- symaudit rewrites this section. Put your own text outside its two markers. -->"
    yield "## Symmetry bias"
    outdated = {entry.key for entry in entries if entry.is_outdated}
    yield summary.opening(reports, outdated)
    yield summary.table(reports, _not_audited(entries), outdated)
    count = len({note for report in reports for note in wording.notes(report)})
    limits = f", with {count} note{'s' * (count > 1)} on the data and the audit" * bool(count)
    yield f"<details><summary>Details and advice{limits}</summary>"
    calls: list[PoseCall] = []
    for entry, report in zip(entries, reports, strict=True):
        if len(entries) > 1:
            yield f"### {summary.title(entry.key)}"
            yield f"**{escaping.text(wording.headline(report))}**"
        if entry.is_outdated:
            yield _outdated_mark(entry.key)
            yield "This is out of date: the split has changed or gone since."
        yield escaping.text(wording.evidence(report))
        if wording.findings(report):
            yield _table(report)
        for topic, text in wording.upshots(report):
            yield f"**{topic}.** {escaping.text(text)}"
        before, calls = calls, wording.calls(report)
        yield from _calls(calls, before)
        for each in wording.advice(report).augmentations:
            yield f"**Trainer settings.** {escaping.text(each.text)}"
            if lines := wording.to_paste(each):
                yield "\n".join(["```", *lines, "```"])
        if notes := wording.notes(report):
            yield "\n".join(f"- Note: {escaping.text(note)}" for note in notes)
        yield from _provenance(entry, report, files_url)
        yield "\n".join(map(_data, entry.runs))
    yield f"**How to read this.** {escaping.text(' '.join(wording.legend(reports)))}"
    yield (
        f"Method: {wording.PAPER_AUTHORS}, [{wording.PAPER_TITLE}]({wording.PAPER_URL}), "
        "ICLR 2026 (arXiv:2510.01349)."
    )
    yield "</details>"


def _calls(calls: list[PoseCall], before: list[PoseCall]) -> Iterator[str]:
    """The splits of a dataset mostly share theirs, which are then printed once."""
    if calls and calls == before:
        yield "**In Python.** As for the entry above."
        return
    for call in calls:
        yield f"**In Python.** {escaping.text(call.text)}"
        if len(call.code) > _LONGEST_CALL:
            yield "The call names too many columns for a card; the command below prints it."
        elif call.code:
            yield "\n".join(["```python", call.code, "```"])


def _outdated_mark(key: Key) -> str:
    return f"<!-- symaudit:outdated {key.slug} -->"


def _not_audited(entries: list[Entry]) -> list[summary.Place]:
    """What the dataset held beside the entries, when they were made."""
    audited = {entry.key[:2] for entry in entries}
    configs = {name for entry in entries for name in entry.other_configs}
    configs -= {config for config, _ in audited}
    splits = {(entry.key.config, name) for entry in entries for name in entry.other_splits}
    return [*sorted(splits - audited), *((config, None) for config in sorted(configs))]


def _table(report: Report) -> str:
    rows = [
        (
            summary.subject(found),
            escaping.text(found.answer.phrase),
            escaping.text(found.score),
            found.p_value.replace(" ", "&nbsp;"),
        )
        for found in wording.findings(report, brief=True)
    ]
    return escaping.table(("Tested", "Result", "Score (95% interval)", "p-value"), rows)


def _provenance(entry: Entry, report: Report, files_url: str) -> Iterator[str]:
    if entry.has_files and (caption := figure.caption(report)):
        yield f"![{caption}]({files_url}{figure_path(entry.key)})"
    dataset = report.dataset
    if dataset.location == "hub" and dataset.revision:
        version = f"at revision {escaping.name(dataset.revision[:12])}"
    else:
        version = f"with data fingerprint {escaping.name(dataset.fingerprint[:12])}"
    link = f" ([full report]({files_url}{report_path(entry.key)}))" * entry.has_files
    yield (
        f"Audited {wording.coverage(report)} of {summary.place(entry.key)} {version}, "
        f"by symaudit {escaping.text(report.version)}{link}. To repeat it:"
    )
    yield "\n".join(["```bash", *map(repeat_command, entry.runs), "```"])


def _data(run: Report) -> str:
    text = json.dumps(run.published(), separators=(",", ":"))
    safe = _UNSAFE_IN_COMMENT.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return f"<!-- symaudit:data {safe} -->"
