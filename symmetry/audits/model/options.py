"""How a model is tested. Imports nothing heavy."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...errors import InputError, unknown_name
from ...results import LABEL_KINDS

if TYPE_CHECKING:
    from ...groups.base import MatrixGroup

# What most models are served in. A batch of large rows has fewer.
BATCH_ROWS = 32


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """`kind` is the output's. `evident`: the label was not asked for, and so may not fit."""

    kind: str | None = None
    group: "str | MatrixGroup | None" = None
    seed: int = 0
    batch_rows: int = BATCH_ROWS
    evident: bool = False

    def __post_init__(self) -> None:
        if self.kind is not None and self.kind not in LABEL_KINDS:
            raise unknown_name("kind", str(self.kind), LABEL_KINDS)
        if self.batch_rows < 1:
            raise InputError(f"The batch size is {self.batch_rows}; give at least 1.")
