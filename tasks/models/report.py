"""The test of one model on one split. The page, the summary and MLflow read nothing else."""

import json
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any

from ...symmetry.audits.model.results import ModelResult
from ..runtime.environment import own_version

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class TestedSplit:
    source: str
    location: str
    config: str
    split: str
    revision: str | None
    fingerprint: str
    kind: str
    columns: dict[str, str]
    rows_total: int | None
    rows_used: int
    rows_skipped: int


@dataclass(frozen=True, kw_only=True)
class ModelReport:
    """`examples` has the `sketch` or `picture` of each of the worst rows, for the page alone."""

    result: ModelResult
    model: str
    model_revision: str | None
    dataset: TestedSplit
    seed: int
    command: str
    examples: list[dict[str, Any]]
    created: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    version: str = field(default_factory=own_version)
    mlflow_run_id: str | None = None

    def to_json(self, indent: int | None = None) -> str:
        """The keys of the result are at the top level."""
        rest = asdict(self)
        del rest["examples"]
        return json.dumps({"model_format": FORMAT, **rest.pop("result"), **rest}, indent=indent)
