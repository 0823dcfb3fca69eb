"""The report: versioned JSON, and the only input of MLflow, the page and the card.

Keys and verdicts that this release does not know are kept as they are. The result models also
accept the dataclasses of `symmetry.results`, as in `Report(global_=result, local=results, ...)`.
"""

import json
import math
import re
from base64 import b64decode
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from ...symmetry.errors import InputError
from ..runtime.files import write_atomically
from ..settings.modes import TESTS

FORMAT = 1
RUN_FIELDS = frozenset({"created", "device", "cached", "mlflow_run_id", "pr_url"})
_NUMBER_LIST = re.compile(r"\[\n[-+\d.e,\s]+\]")

Figure = Annotated[
    float | None,
    AfterValidator(lambda value: value if value is not None and math.isfinite(value) else None),
]


class _Model(BaseModel):
    model_config = ConfigDict(
        extra="allow",
        from_attributes=True,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )


class Settings(_Model):
    """The options of the command, spelled as on the command line.

    `labels` holds COL or COL:KIND, `atoms` COL=VALUE, and `max_download` bytes. `labels`, `unit`,
    `columns` and `max_download` hold only what the user gave; `tests` holds the tests asked for.
    """

    tests: list[str] = list(TESTS)
    rows: int = 10_000
    seed: int = 0
    max_download: int | None = None
    labels: list[str] = []
    unit: str | None = None
    columns: dict[str, str] = {}
    atoms: str | None = None
    scorer: str = "default"
    protocol: str = "paired"
    origin: str = "centroid"
    ordered: bool = False
    effort: str = "standard"


class Dataset(_Model):
    """What was audited.

    `location` is hub, folder or file; `source` is owner/name on the Hub, else an absolute path.
    `fingerprint` is a hash of the data files. `units` counts the independent units.
    """

    source: str
    location: str = "hub"
    config: str | None = None
    split: str | None = None
    revision: str | None = None
    fingerprint: str
    kind: str
    columns: dict[str, str] = {}
    rows_total: int | None = None
    rows_used: int
    rows_skipped: int = 0
    units: int | None = None
    unit_column: str | None = None


class Accuracy(_Model):
    """How often stored rows were told from transformed ones, with the 95% interval."""

    m: FiniteFloat
    low: FiniteFloat
    high: FiniteFloat


class ClassAccuracy(Accuracy):
    name: str = Field(validation_alias="class", serialization_alias="class")


class BiasTest(Accuracy):
    p_value: FiniteFloat
    verdict: str


class PartTest(BiasTest):
    """The global test on the `cell` or on the `contents` of periodic structures."""

    part: str


class GlobalTest(BiasTest):
    ceiling: float = Field(gt=0.5, le=1)
    detectable: Figure = None
    scope: str = "units"
    per_class: list[ClassAccuracy] = []
    parts: list[PartTest] = []


class LocalTest(BiasTest):
    scale: int
    scale_unit: str = ""


class TaskTest(_Model):
    label: str
    kind: str
    metric: str | None = None
    t: Figure = None
    low: Figure = None
    high: Figure = None
    loss: Figure = None
    loss_rot: Figure = None
    p_value: Figure = None
    verdict: str
    reason: str | None = None
    advice: str = "unknown"
    degenerate_frames: int = 0


class SubgroupTest(_Model):
    group: str
    axis: Annotated[list[FiniteFloat], Field(min_length=2, max_length=3)] | None = None
    m: Figure = None
    p_value: Figure = None
    verdict: str
    detectable: Figure = None


class Diagnosis(_Model):
    """Which symmetries the data keeps. `code` is torch that applies the `augmentation`."""

    preserved: list[str] = []
    broken: list[str] = []
    tests: list[SubgroupTest] = []
    text: str = ""
    augmentation: str | None = None
    code: str | None = None


class Score(_Model):
    mean: Figure = None
    low: Figure = None
    high: Figure = None


class Trial(_Model):
    """Small models trained on one label. `scores` has FF, TF, TT, FT, averaged, equivariant.

    `augmentation` (helps, hurts or unclear) compares TF with FF on the stored poses.
    """

    label: str
    kind: str
    metric: str
    higher_is_better: bool
    seeds: int
    effort: str
    rows: int
    scores: dict[str, Score]
    augmentation: str
    text: str


class Comparison(_Model):
    name: str
    stored: list[int | FiniteFloat] = Field(min_length=1)
    turned: list[int | FiniteFloat] = Field(min_length=1)


class Picture(_Model):
    side: PositiveInt
    pixels: str

    @model_validator(mode="after")
    def _fills_its_square(self) -> Self:
        if len(b64decode(self.pixels)) not in (self.side**2, 3 * self.side**2):
            raise ValueError("the pixels do not fill the picture")
        return self


class Sketch(_Model):
    points: str
    elements: list[str] = []
    bonds: list[int] = []
    cell: list[int] = []


class Example(_Model):
    row: int
    score: FiniteFloat
    sketch: Sketch | None = None
    picture: Picture | None = None


class Scores(_Model):
    row: list[int]
    unit: list[int]
    score: list[FiniteFloat]
    accuracy: list[FiniteFloat]


class Portrait(_Model):
    """What the figures are drawn from; see `symmetry.portrayal`.

    A published one has no `scores`, and its examples keep only their row numbers and scores.
    """

    directions: list[Comparison] = []
    profiles: list[Comparison] = []
    means: list[Picture] = []
    most: list[Example] = []
    least: list[Example] = []
    scores: Scores | None = None


class Advice(_Model):
    same_poses: str
    any_pose: str
    text: str


class Caveat(_Model):
    code: str
    message: str


class _Header(_Model):
    """The one key that every later format will have."""

    format: int = FORMAT


class Report(_Header):
    """One audit of one config and split. `global_` is the JSON's `global`."""

    version: str
    group: str
    settings: Settings

    created: str | None = None
    device: str | None = None
    cached: bool = False
    mlflow_run_id: str | None = None
    pr_url: str | None = None

    dataset: Dataset
    global_: GlobalTest | None = Field(
        default=None, validation_alias="global", serialization_alias="global"
    )
    local: list[LocalTest] = []
    task: list[TaskTest] = []
    diagnosis: Diagnosis | None = None
    trials: list[Trial] = []
    advice: Advice
    warnings: list[Caveat] = []
    portrait: Portrait | None = None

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

    def published(self) -> dict[str, Any]:
        """The result alone: nothing about one run, no path of this machine, and no row's data."""
        result = self.model_dump(mode="json", exclude=set(RUN_FIELDS))
        if portrait := result["portrait"]:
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
