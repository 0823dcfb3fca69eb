"""What shows before anything is unfolded, in Markdown: two sentences and one table."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence

from ...symmetry.audits.advice import Link, gravest_link
from ...symmetry.groups.phrases import listed
from ...symmetry.results import Recommendation
from ..audits import vocabulary
from ..audits.base import Finding, Tone
from ..rendering import wording
from ..report import Report
from ..settings import SETTINGS
from . import escaping
from .entries import Key

Place = tuple[str, str | None]
"""A config and one of its splits, or None for all of them."""

# What was not audited must not bury what was.
_MOST_ROWS_NOT_AUDITED, _MOST_NAMED = 5, 12
_BIASED, _OTHER, _NONE, _OPEN = _SHARES = (
    "a bias{aspect} was found in {count}",
    "the pose shows in another way in {count}",
    "no bias was detected in {count}",
    "the question stays open for {count}",
)


def title(key: Key) -> str:
    """What tells an entry from the others."""
    return f"{place(key)}, {_tested_under(key)}"


def place(key: Key) -> str:
    return f"{escaping.name(key.config)} / {escaping.name(key.split)}"


def opening(reports: Sequence[Report], outdated: Container[Key] = ()) -> str:
    """What was found, and where; then what to do. Two paragraphs."""
    if not (reports := [report for report in reports if Key.of(report) not in outdated]):
        return "**The data has changed since these audits.**\n\nAudit it again."
    lead = max(reports, key=_gravity)
    action = escaping.text(wording.action(lead))
    if len(set(map(wording.action, reports))) > 1:
        name = title if _differ_in_test(reports) else place
        action = f"For {name(Key.of(lead))}: {action[0].lower()}{action[1:]}"
    return f"**{_found(reports)}**\n\n{action}"


def description(report: Report) -> str:
    return f"{opening([report])}\n\n{escaping.text(wording.evidence(report))}"


def table(
    reports: Sequence[Report], not_audited: Sequence[Place] = (), outdated: Container[Key] = ()
) -> str:
    """A row for each report, and then those for what has none."""
    keys = list(map(Key.of, reports))
    columns = {
        "Config": [escaping.name(key.config) for key in keys],
        "Split": [escaping.name(key.split) for key in keys],
        "Result": [
            f"{'Out of date; was: ' * (key in outdated)}{escaping.text(wording.result(report))}"
            for key, report in zip(keys, reports, strict=True)
        ],
        "m (0.5 is no bias)": [f"{r.global_.m:.2f}" if r.global_ else "" for r in reports],
        "Tested under": list(map(_tested_under, keys)) if _differ_in_test(reports) else [],
        "Also found": [escaping.text("; ".join(wording.other_findings(r))) for r in reports],
        "Revision": list(map(_revision, reports)),
    }
    shown = {head: cells for head, cells in columns.items() if any(cells)}
    bare = ([*row, *[""] * (len(shown) - len(row))] for row in _rows_not_audited(not_audited))
    return escaping.table(list(shown), [*zip(*shown.values(), strict=True), *bare])


def differences(was: Report, now: Report) -> Iterator[str]:
    """A sentence for each thing that both tested, and that has another verdict now."""
    before = {subject(found): found for found in wording.findings(was, brief=True)}
    for found in wording.findings(now, brief=True):
        if (old := before.get(subject(found), found)).answer != found.answer:
            yield f"{subject(found)}: was {_quoted(old)}; is now {_quoted(found)}."


def subject(found: Finding) -> str:
    label = "" if found.label is None else f" {escaping.name(found.label)}"
    return escaping.text(found.subject) + label


def _quoted(found: Finding) -> str:
    return f'"{escaping.text(found.answer.phrase)}", {escaping.text(found.score)}'


def _found(reports: Sequence[Report]) -> str:
    [first, *others], keys = reports, list(map(Key.of, reports))
    if not others:
        where = f"In the {escaping.name(keys[0].split)} split"
        if keys[0].config != "default" or first.dataset.other_configs:
            where += f" of the {escaping.name(keys[0].config)} config"
        return f"{where}: {escaping.text(wording.headline(first))}"
    are_splits = len({key[:2] for key in keys}) == len(keys)
    these = f"{len(reports)} {'splits audited' if are_splits else 'audits'}"
    if len(set(map(wording.headline, reports))) == 1:
        return f"In each of the {these}: {escaping.text(wording.headline(first))}"
    counts = Counter(map(_share, reports))
    [aspect, *more] = {vocabulary.phrases(r).aspect for r in reports}
    named = {"aspect": "" if more else f" in {aspect}"}
    told = {words: "all" if count == len(reports) else count for words, count in counts.items()}
    shares = [words.format(count=told[words], **named) for words in _SHARES if words in told]
    return f"Of the {these}, {listed(shares)}."


def _share(report: Report) -> str:
    tone = wording.headline_answer(report).tone
    if tone is not Tone.FOUND and wording.other_findings(report):
        return _OTHER
    return {Tone.FOUND: _BIASED, Tone.NOT_FOUND: _NONE}.get(tone, _OPEN)


def _gravity(report: Report) -> tuple[object, ...]:
    """The advice that leads is the most cautious, and then that for biased training rows."""
    return (
        gravest_link(report.task) is Link.FALSIFIED,
        wording.advice(report).same_poses == Recommendation.CAREFUL,
        _share(report) == _BIASED,
        Key.of(report).split == "train",
        report.global_.m if report.global_ else 0,
    )


def _differ_in_test(reports: Sequence[Report]) -> bool:
    keys = set(map(Key.of, reports))
    return len({key.group for key in keys}) > 1 or any(key.variant for key in keys)


def _tested_under(key: Key) -> str:
    parts = [escaping.name(key.group)]
    for name, value in key.variant:
        how = SETTINGS[name]
        shown = value if value in how.choices else escaping.name(str(value))
        parts.append(how.heading.format(value=shown))
    return ", ".join(parts)


def _revision(report: Report) -> str:
    return escaping.name(report.dataset.revision[:7]) if report.dataset.revision else ""


def _rows_not_audited(places: Sequence[Place]) -> Iterator[tuple[str, str, str]]:
    alone = len(places) if len(places) <= _MOST_ROWS_NOT_AUDITED else _MOST_ROWS_NOT_AUDITED - 1
    for config, split in places[:alone]:
        yield escaping.name(config), "all" if split is None else escaping.name(split), "Not audited"
    if rest := [" / ".join(map(escaping.name, filter(None, place))) for place in places[alone:]]:
        yield listed(rest, _MOST_NAMED), "", "Not audited"
