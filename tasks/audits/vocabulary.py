"""The words that a report's kind of data and group give to every test."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...symmetry.groups.phrases import Phrases
from ...symmetry.kinds import kind_of
from ...symmetry.kinds.base import Caption, Kind, Nouns
from ..drawing import formats

if TYPE_CHECKING:
    from ..report import Report


def kind(report: Report) -> Kind:
    return kind_of(report.dataset.kind, report.group)


def nouns(report: Report) -> Nouns:
    return kind(report).nouns.get(report.dataset.kind, Nouns())


def phrases(report: Report) -> Phrases:
    named = nouns(report)._asdict()
    return Phrases(
        *(each.format(**named) for each in kind(report).groups.get(report.group, Phrases()))
    )


def caption(name: str, report: Report, axis: str = "") -> Caption:
    """For a figure, a part or a family of subgroups. A name that is not known stands for itself."""
    if (found := kind(report).captions.get(name)) is None:
        return Caption(formats.short_name(name))
    part = nouns(report).parts.removesuffix("s")
    one = f"{'an' if part[0] in 'aeiou' else 'a'} {part}"
    return found._replace(title=found.title.format(part=part, one=one, axis=axis))
