"""The entries of a card: one per thing audited, and how a new report joins one."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ...symmetry.posing.field_kinds import FieldKind
from ..audits import TESTS, tests_in
from ..audits.base import SymmetryTest, changed
from ..loading.options import ROLES
from ..report import Report
from ..settings import SETTINGS

# The folders of format 1 are named by these settings even at their defaults.
_IN_EVERY_SLUG = {"atoms": "", "origin": "centroid", "ordered": False}
# This warning explains the verdict of its own run's global test.
_ABOUT_THE_VERDICT = "low_power"
_SPLIT_ORDER = {"train": 0, "validation": 1, "test": 2}


class Key(NamedTuple):
    """The thing audited. Reports with equal keys share an entry.

    `variant` holds the settings that have a `heading` and are not at their defaults.
    """

    config: str
    split: str
    group: str
    variant: tuple[tuple[str, Any], ...] = ()

    @classmethod
    def of(cls, report: Report) -> Self:
        dataset, chosen = report.dataset, report.settings.chosen().items()
        variant = tuple((name, value) for name, value in chosen if SETTINGS[name].heading)
        return cls(dataset.config or "default", dataset.split or "train", report.group, variant)

    @property
    def order(self) -> tuple[object, ...]:
        """For sorting: within a config, the usual splits come in their usual order."""
        return self.config, _SPLIT_ORDER.get(self.split, len(_SPLIT_ORDER)), self

    @property
    def slug(self) -> str:
        """A folder name that is safe in a path and a link, and that no other key has."""
        readable = "-".join(re.findall(r"[a-z0-9]+", " ".join(self[:3]).lower()))[:48]
        first = (dict(self.variant).get(name, usual) for name, usual in _IN_EVERY_SLUG.items())
        later = sorted(pair for pair in self.variant if pair[0] not in _IN_EVERY_SLUG)
        hashed = hashlib.sha256(json.dumps([*self[:3], *first, *later]).encode())
        return f"{readable}-{hashed.hexdigest()[:8]}"


@dataclass(frozen=True)
class Entry:
    """The runs on one version of the data whose results still stand, oldest first.

    Each run keeps its own settings, so that the card can say how to repeat it, and only the
    results that no later run has replaced. With `has_files`, the card links to a report and a
    figure in the hidden folder. `is_outdated`: the split has changed or gone since.
    """

    runs: tuple[Report, ...]
    has_files: bool = True
    is_outdated: bool = False

    @classmethod
    def of(cls, report: Report) -> Self:
        """The entry of `report` alone. What is bulky stays in the hidden folder."""
        run = Report.model_validate(report.published())
        run = _each(run, lambda test, results: list(map(test.abridged, results)))
        advice = changed(run.advice, augmentations=[], code=None)
        return cls((changed(run, portrait=None, advice=advice),))

    @property
    def key(self) -> Key:
        return Key.of(self.runs[0])

    @property
    def other_configs(self) -> list[str]:
        return self.runs[-1].dataset.other_configs

    @property
    def other_splits(self) -> list[str]:
        return self.runs[-1].dataset.other_splits

    def updated(self, report: Report) -> Self:
        """This entry after `report`: the same one if the report says nothing new."""
        new = self.of(report)
        [run] = new.runs
        if _data(run) != _data(self.runs[-1]):
            return new
        run = _each(run, self._without_excerpts)
        held = {warning.code for warning in self.combined().warnings}
        is_same = all(
            _same(test.results(run), [*map(test.abridged, self._replaced(test, run))])
            for test in tests_in(run)
        )
        names_all = {*self.other_configs} >= {*new.other_configs}
        names_all &= {*self.other_splits} >= {*new.other_splits}
        if is_same and names_all and held >= {warning.code for warning in run.warnings}:
            return self

        def left(test: SymmetryTest, results: list[Any]) -> list[Any]:
            return [result for result in results if result not in self._replaced(test, run)]

        kept = (_each(earlier, left) for earlier in self.runs)
        *runs, last = tuple(filter(tests_in, (*kept, run))) or new.runs
        # The new run may have added nothing but the names of what else the dataset holds.
        others = {"other_configs": new.other_configs, "other_splits": new.other_splits}
        return type(self)((*runs, changed(last, dataset=changed(last.dataset, **others))))

    def combined(self) -> Report:
        """All standing results as one report, under the settings of the run that leads them."""
        if len(self.runs) == 1:
            return self.runs[0]
        lead = next((run for run in self.runs if run.global_), self.runs[-1])
        others = (w for run in self.runs for w in run.warnings if w.code != _ABOUT_THE_VERDICT)
        warnings = {w.code: w for w in (*others, *lead.warnings)}
        # Only the run that was given a label knows its kind.
        stated = (pair for run in self.runs for pair in run.dataset.turning.items())
        turning = lead.dataset.turning | {k: v for k, v in stated if v != FieldKind.UNKNOWN}
        together = changed(
            _each(lead, lambda test, _: self._standing(test)),
            dataset=changed(lead.dataset, turning=turning),
            warnings=list(warnings.values()),
            other_settings=[run.settings for run in self.runs if run is not lead],
        )
        return _each(
            together, lambda test, results: [r for r in results if test.stands(r, together)]
        ).readvised()

    def _standing(self, test: SymmetryTest) -> list[Any]:
        return [result for run in self.runs for result in test.results(run)]

    def _replaced(self, test: SymmetryTest, run: Report) -> list[Any]:
        subjects = set(map(test.subject, test.results(run)))
        return [result for result in self._standing(test) if test.subject(result) in subjects]

    def _without_excerpts(self, test: SymmetryTest, results: list[Any]) -> list[Any]:
        held = self._standing(test)
        return [new for new in results if not any(test.is_excerpt(new, of) for of in held)]


def _each(report: Report, change: Callable[[SymmetryTest, list[Any]], list[Any]]) -> Report:
    """`report` after a change to the results of every test."""
    for test in TESTS:
        report = changed(report, **test.holding(change(test, test.results(report))))
    return report


def _same(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(result in second for result in first)


def _data(report: Report) -> tuple[Any, ...]:
    dataset = report.dataset
    return dataset.fingerprint, dataset.kind, *map(dataset.columns.get, ROLES)
