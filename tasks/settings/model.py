"""What to audit and how, as one typed model, of which Prefect's UI makes a form."""

from dataclasses import fields
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from ...symmetry.errors import InputError, unknown_name
from ...symmetry.options import EFFORTS, GROUPS, ORIGINS, PROTOCOLS, SCORERS, Options
from ..loading.options import DataOptions
from .modes import TESTS


def _one_of(names: tuple[str, ...]) -> Any:
    return Field(json_schema_extra={"enum": list(names)})


class Settings(BaseModel):
    """The options of `symaudit run` that decide the result."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    config: str | None = None
    """Empty: the default config, else each that has geometry."""
    split: str | None = None
    """Empty: the training split."""
    revision: str | None = None
    """A branch, tag or commit on the Hub."""
    rows: int = DataOptions.rows
    """The size of the sample."""
    seed: int = DataOptions.seed
    max_download: int = DataOptions.max_download
    """The download budget, in bytes."""
    labels: list[str] = []
    """Each COL or COL:KIND. Empty: the evident label, if there is one."""
    unit: str | None = None
    """Rows that share a value of this column are never split apart."""
    columns: list[str] = []
    """Each ROLE=NAME, for positions, species, cell, image or text."""
    atoms: str | None = None
    """COL=VALUE: only these atoms of each row."""
    group: Annotated[str, _one_of(GROUPS)] | None = None
    """Empty: the natural group of the data."""
    tests: list[Annotated[str, _one_of(TESTS)]] = list(TESTS)
    effort: Annotated[str, _one_of(EFFORTS)] = Options.effort
    origin: Annotated[str, _one_of(ORIGINS)] = Options.origin
    ordered: bool = Options.ordered
    """Let the scorer see the order of the atoms or points."""
    protocol: Annotated[str, _one_of(PROTOCOLS)] = Options.protocol
    scorer: Annotated[str, _one_of(SCORERS)] = Options.scorer
    device: str | None = None
    """Such as cpu or cuda:1. Empty: CUDA if present."""

    def check(self) -> None:
        """Raise InputError for what is wrong whatever the data."""
        self.data_options()
        self.test_options()
        if self.group not in (None, *GROUPS):
            raise unknown_name("group", str(self.group), GROUPS)
        if not self.tests:
            raise InputError(f"No test is chosen; give some of {','.join(TESTS)}.")
        for test in self.tests:
            if test not in TESTS:
                raise unknown_name("test", test, TESTS)

    def data_options(self) -> DataOptions:
        return DataOptions(**self._values_for(DataOptions))

    def test_options(self) -> Options:
        return Options(**self._values_for(Options))

    def _values_for(self, options: Any) -> dict[str, Any]:
        return self.model_dump(include={field.name for field in fields(options)})


DEFAULT_SETTINGS = Settings()
