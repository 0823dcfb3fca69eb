"""The entries of a card: one per thing audited, and how a new report joins one."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, cast

from ...symmetry.audits import advice
from ..loading.options import ROLES
from ..report.model import Advice, Diagnosis, GlobalTest, Report
from ..settings.modes import BIAS_GRADES

# This warning explains the verdict of its own run's global test.
_ABOUT_THE_VERDICT = "low_power"


class Key(NamedTuple):
    """The thing audited. Reports with equal keys share an entry."""

    config: str
    split: str
    group: str
    atoms: str
    origin: str
    ordered: bool

    @classmethod
    def of(cls, report: Report) -> Self:
        dataset, settings = report.dataset, report.settings
        return cls(
            dataset.config or "default",
            dataset.split or "train",
            report.group,
            settings.atoms or "",
            settings.origin,
            settings.ordered,
        )

    @property
    def slug(self) -> str:
        """A folder name that is safe in a path and a link, and that no other key has."""
        readable = "-".join(re.findall(r"[a-z0-9]+", " ".join(self[:3]).lower()))[:48]
        return f"{readable}-{hashlib.sha256(json.dumps(self).encode()).hexdigest()[:8]}"


@dataclass(frozen=True)
class Entry:
    """The runs on one version of the data whose results still stand, oldest first.

    Each run keeps its own settings, so that the card can say how to repeat it, and only the
    results that no later run has replaced.
    """

    runs: tuple[Report, ...]

    @classmethod
    def of(cls, report: Report) -> Self:
        """The entry of `report` alone. Its classes and portrait stay in the hidden folder."""
        run = Report.model_validate(report.published())
        return cls((run.model_copy(update={"global_": abridged(run.global_), "portrait": None}),))

    @property
    def key(self) -> Key:
        return Key.of(self.runs[0])

    def updated(self, report: Report) -> Self:
        """This entry after `report`: the same one if the report says nothing new."""
        new = self.of(report)
        [run] = new.runs
        if _data(run) != _data(self.runs[-1]):
            return new
        if self._holds(run):
            return self
        # The same global result, from a run that had no class label, must not erase the classes.
        if run.global_ != self._global and run.global_ == _without_classes(self._global):
            run = run.model_copy(update={"global_": None})
        kept = (_without_results_of(run, earlier) for earlier in self.runs)
        return type(self)(tuple(filter(_has_results, (*kept, run))) or new.runs)

    def combined(self) -> Report:
        """All standing results as one report, under the settings of the run that leads them."""
        if len(self.runs) == 1:
            return self.runs[0]
        lead = next((run for run in self.runs if run.global_), self.runs[-1])
        others = (w for run in self.runs for w in run.warnings if w.code != _ABOUT_THE_VERDICT)
        warnings = {w.code: w for w in (*others, *lead.warnings)}
        together = lead.model_copy(
            update={
                "local": [scale for run in self.runs for scale in run.local],
                "task": [task for run in self.runs for task in run.task],
                "diagnosis": self._diagnosis,
                "trials": [trial for run in self.runs for trial in run.trials],
                "warnings": list(warnings.values()),
                "other_settings": [run.settings for run in self.runs if run is not lead],
            }
        )
        return readvised(together)

    @property
    def _global(self) -> GlobalTest | None:
        return next((run.global_ for run in self.runs if run.global_), None)

    @property
    def _diagnosis(self) -> Diagnosis | None:
        """None also if it calls the group preserved in which another run found a bias."""
        found = next((run.diagnosis for run in self.runs if run.diagnosis), None)
        is_biased = self._global is not None and self._global.verdict in BIAS_GRADES
        return None if found and is_biased and self.key.group in found.preserved else found

    def _holds(self, run: Report) -> bool:
        held = self.combined()
        codes = {warning.code for warning in held.warnings}
        return (
            run.global_ in (None, held.global_, _without_classes(held.global_))
            and run.local in ([], held.local)
            and run.diagnosis in (None, *(earlier.diagnosis for earlier in self.runs))
            and all(task in held.task for task in run.task)
            and all(trial in held.trials for trial in run.trials)
            and all(warning.code in codes for warning in run.warnings)
        )


def abridged(result: GlobalTest | None) -> GlobalTest | None:
    """`result` with only its lowest and highest class, so that the card stays small."""
    if result is None:
        return None
    ranked = sorted(result.per_class, key=lambda entry: entry.m)
    return result.model_copy(update={"per_class": ranked[:1] + ranked[1:][-1:]})


def readvised(report: Report) -> Report:
    """`report` with the advice for its results, which no single audit may have produced."""
    # It reads only fields that a report's results have under the same names.
    results = cast(Any, (report.global_, report.task, report.diagnosis))
    return report.model_copy(update={"advice": Advice.model_validate(advice.advise(*results))})


def _without_classes(result: GlobalTest | None) -> GlobalTest | None:
    return result and result.model_copy(update={"per_class": []})


def _has_results(run: Report) -> bool:
    return bool(run.global_ or run.local or run.task or run.diagnosis or run.trials)


def _data(report: Report) -> tuple[Any, ...]:
    dataset = report.dataset
    return dataset.fingerprint, dataset.kind, *map(dataset.columns.get, ROLES)


def _without_results_of(new: Report, earlier: Report) -> Report:
    labels, tried = {task.label for task in new.task}, {trial.label for trial in new.trials}
    return earlier.model_copy(
        update={
            "global_": None if new.global_ else earlier.global_,
            "local": [] if new.local else earlier.local,
            "task": [task for task in earlier.task if task.label not in labels],
            "diagnosis": None if new.diagnosis else earlier.diagnosis,
            "trials": [trial for trial in earlier.trials if trial.label not in tried],
        }
    )
