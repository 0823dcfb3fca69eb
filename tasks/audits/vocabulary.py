"""The words that a report's kind of data and group give to every test."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ...symmetry.groups.phrases import Phrases
from ...symmetry.kinds import kind_of
from ...symmetry.kinds.base import Caption, Kind, Nouns
from ..drawing import formats

if TYPE_CHECKING:
    from ..report import Report

# Release 0.1.0 stored these with its reasons, whether or not there were more rows.
_STORED_REMEDY = re.compile(
    r"; (audit more rows( or raise the effort)?|more independent rows would help)"
)


def without_remedy(reason: str) -> str:
    """Only the report as a whole knows whether a remedy is to be had."""
    return _STORED_REMEDY.sub("", reason)


def kind(report: Report) -> Kind:
    return kind_of(report.dataset.kind, report.group)


def nouns(report: Report) -> Nouns:
    return kind(report).nouns.get(report.dataset.kind, Nouns())


def phrases(report: Report) -> Phrases:
    named = nouns(report)._asdict()
    words = kind(report).groups.get(report.group, Phrases())
    words = words._replace(pose=words.pose or kind(report).pose)
    return Phrases(*(each.format(**named) for each in words))


def caption(name: str, report: Report, axis: str = "") -> Caption:
    """For a figure, a part or a family of subgroups. A name that is not known stands for itself."""
    if (found := kind(report).captions.get(name)) is None:
        return Caption(formats.short_name(name))
    part = nouns(report).parts.removesuffix("s")
    one = f"{'an' if part[0] in 'aeiou' else 'a'} {part}"
    return found._replace(title=found.title.format(part=part, one=one, axis=axis))
