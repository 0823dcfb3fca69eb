"""The report: versioned JSON, and the only input of MLflow, the page and the card.

Keys and verdicts that this release does not know are kept as they are.
"""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, ValidationError, create_model

from ...symmetry.audits.advice import Circumstances, advise
from ...symmetry.audits.odd.results import OddRow
from ...symmetry.audits.shift.results import ShiftResult
from ...symmetry.errors import InputError
from ...symmetry.kinds.figures import FigureData
from ...symmetry.results import Advice, Caveat, Diagnosis, GlobalResult, LocalResult, TaskResult
from ...symmetry.trial.results import Trial
from ..audits import TESTS, vocabulary
from ..audits.base import changed
from ..loading.options import DataOptions
from ..runtime.files import write_atomically
from ..runtime.names import printable
from ..settings import SETTINGS
from ..settings.model import Settings, model_field
from .stored import Stored, stored

FORMAT = 1
RUN_FIELDS = frozenset({"created", "device", "cached", "mlflow_run_id", "pr_url"})
_NUMBER_LIST = re.compile(r"\[\n[-+\d.e,\s]+\]")


_reported: Any = {name: model_field(name) for name, how in SETTINGS.items() if how.reported}
_Reported: Any = create_model("_Reported", __base__=Stored, **_reported)


class StatedSettings(_Reported):
    """The settings of the audit. Format 1 spells these two otherwise than `Settings` does."""

    max_download: int | None = None
    columns: dict[str, str] = Field(default={})

    @classmethod
    def of(cls, settings: Settings) -> Self:
        stated = settings.model_dump(include=set(_reported))
        stated["tests"] = [test.name for test in TESTS if test.name in settings.tests]
        stated["columns"] = settings.data_options().roles()
        if settings.max_download == DataOptions.max_download:
            del stated["max_download"]
        return cls(**stated)

    def chosen(self) -> dict[str, Any]:
        """Those that this release knows, and that are not at their defaults."""
        return self.model_dump(include=set(_reported), exclude_defaults=True)


class Dataset(Stored):
    """What was audited.

    `location` is hub, folder, file or memory; `source` is owner/name on the Hub, or a whole path.
    `fingerprint` is a hash of the data files. `units` counts the independent units.
    `other_configs` and `other_splits` (of this config) name what the audit did not read.
    `side` is that of the grid which images or volumes were brought to.
    `turning` says how each column that is no plain scalar takes a turn: `RandomPose`'s `fields`.
    """

    source: str
    location: str = "hub"
    config: str | None = None
    split: str | None = None
    revision: str | None = None
    fingerprint: str
    kind: str
    side: int | None = None
    columns: dict[str, str] = Field(default={})
    rows_total: int | None = None
    rows_used: int
    rows_skipped: int = 0
    units: int | None = None
    unit_column: str | None = None
    other_configs: list[str] = Field(default=[])
    other_splits: list[str] = Field(default=[])
    turning: dict[str, str] = Field(default={})


class _Header(Stored):
    """The one key that every later format will have."""

    format: int = FORMAT


class _Run(_Header):
    version: str
    group: str
    settings: StatedSettings

    created: str | None = None
    device: str | None = None
    cached: bool = False
    mlflow_run_id: str | None = None
    pr_url: str | None = None

    dataset: Dataset


if TYPE_CHECKING:

    class _Results(_Run):
        global_: GlobalResult | None
        local: list[LocalResult]
        task: list[TaskResult]
        diagnosis: Diagnosis | None
        shift: list[ShiftResult]
        trials: list[Trial]
        advice: Advice
        warnings: list[Caveat]
        odd_rows: list[OddRow]
        portrait: FigureData | None

else:
    _Results = create_model(
        "_Results",
        __base__=_Run,
        **{
            test.attribute: (
                stored(list[test.result] if test.many else test.result | None),
                Field([] if test.many else None, alias=test.key),
            )
            for test in TESTS
        },
        advice=(stored(Advice), ...),
        warnings=(stored(list[Caveat]), []),
        odd_rows=(stored(list[OddRow]), []),
        portrait=(stored(FigureData | None), None),
    )


class Report(_Results):
    """One audit of one config and split, with a field for each test. `global_` is its `global`."""

    def __str__(self) -> str:
        from ..rendering.summary import summary

        return printable(summary(self, {})).rstrip()

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        from ..rendering.page import in_a_frame, render_html

        return in_a_frame(render_html(self))

    def readvised(self) -> Self:
        """With the advice for these results, which no single audit may have produced."""
        untested = "the audit found no label to test (name one with --label)"
        if "task" not in self.settings.tests:
            untested = "no label was tested (--tests left out the task test)"
        given = Circumstances(
            phrases=vocabulary.phrases(self),
            untested=untested,
            already_augmented=any(warning.code == "turned_copies" for warning in self.warnings),
            trials=self.trials,
            shifts=self.shift,
            trainers=vocabulary.kind(self).trainers,
            group=self.group,
            warnings=[warning.code for warning in self.warnings],
        )
        advice = advise(self.global_, self.task, self.diagnosis, given)
        return changed(self, advice=stored(Advice).model_validate(advice))

    @classmethod
    def from_json(cls, text: str | bytes, name: str = "The report") -> Self:
        """Parse a report of this or an earlier release. `name` starts the error message."""
        try:
            if (found := _Header.model_validate_json(text).format) > FORMAT:
                raise InputError(f"{name} has format {found}; upgrade symaudit to read it.")
            return cls.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
            raise InputError(
                f"{name} is not a symaudit report ({cause}); give a report.json of `symaudit run`."
            ) from error

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise InputError(f"Cannot read the report {path}: {error.strerror}.") from error
        return cls.from_json(text, str(path))

    def to_json(self) -> str:
        """The whole report on one line."""
        return json.dumps(self.model_dump(mode="json"))

    def write(self, path: Path) -> None:
        write_atomically(path, indented(self.model_dump(mode="json")))

    def compared_splits(self) -> list[Dataset]:
        """The dataset's other splits that the results also rest on."""
        own = (each for each in self.shift if not each.outside and each.fingerprint)
        return [changed(self.dataset, split=it.against, fingerprint=it.fingerprint) for it in own]

    def within_its_dataset(self) -> Self:
        if not self.settings.against:
            return self
        kept = [each for each in self.shift if not each.outside]
        tests = [name for name in self.settings.tests if kept or name != "shift"]
        settings = changed(self.settings, against=[it.against for it in kept] or None, tests=tests)
        return changed(self, shift=kept, settings=settings).readvised()

    def published(self) -> dict[str, Any]:
        """The result alone: nothing about one run, no path of this machine, and no row's data.

        Nor the odd rows, each of which is a claim that no test has confirmed; nor a comparison
        with another source, which says nothing of this dataset and may be of private data.
        """
        result = self.within_its_dataset().model_dump(
            mode="json", exclude={*RUN_FIELDS, "odd_rows"}
        )
        if portrait := result["portrait"]:
            del portrait["odd"]
            portrait["scores"] = None
            for example in (*portrait["most"], *portrait["least"]):
                example.update(sketch=None, picture=None)
        source = self.dataset.source
        if self.dataset.location != "hub":
            short = "." if self.dataset.location == "folder" else Path(source).name
            result["dataset"]["source"] = short
            for warning in result["warnings"]:
                warning["message"] = warning["message"].replace(source, short)
        return result


def indented(report: dict[str, Any]) -> bytes:
    """JSON for a file: a line per key, but not one per number of a long list."""
    text = _NUMBER_LIST.sub(lambda found: "".join(found[0].split()), json.dumps(report, indent=2))
    return f"{text}\n".encode()
