"""One audit while it runs: its sample, what the tests have found, and the cache of their steps."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import GenericAlias
from typing import Any, TypeVar, get_type_hints

from ...symmetry.audits.shift.results import MOST_ROWS
from ...symmetry.errors import InputError, cut_short
from ...symmetry.kinds import kind_of
from ...symmetry.kinds.figures import FigureData
from ...symmetry.learning.progress import silent
from ...symmetry.options import declared
from ...symmetry.results import Caveat
from ...symmetry.sample import Label, Sample
from ...symmetry.trial.results import Run
from ..audits.base import SymmetryTest
from ..loading.options import LEAST_SIDE, names_in
from ..report.naming import title
from ..runtime import terminal
from ..runtime.errors import is_fault_of_data, one_line
from ..settings import FIELDS
from ..settings.model import Settings
from . import devices
from .cache import Cache, keyed
from .others import OtherRows, RowsInfo, held_out_splits, read_other_rows
from .sample import Description, LabelInfo, LazySample

T = TypeVar("T")


@dataclass
class Audit:
    """`results` are by the report's attribute. `computed` is False while every test was cached."""

    sample: LazySample
    described: Description
    settings: Settings
    cache: Cache
    home: Path | None
    results: dict[str, Any] = field(default_factory=dict)
    warnings: list[Caveat] = field(default_factory=list)
    units: int | None = None
    figures: FigureData | None = None
    trained: list[Run] = field(default_factory=list)
    devices: set[str] = field(default_factory=set)
    computed: bool = False

    @property
    def name(self) -> str:
        return title(self.sample.target)

    @property
    def other_splits(self) -> list[str]:
        return list(dict.fromkeys([*self.sample.target.other_splits, *self.described.inner_splits]))

    @cached_property
    def others(self) -> list[OtherRows]:
        """The rows to compare with. A held-out split that cannot be read fails no audit."""
        found = []
        asked = names_in(self.settings.against)
        for name in asked or held_out_splits(self.sample.target.split, self.other_splits):
            try:
                found.append(self._other_rows(name))
            except InputError as error:
                if asked or not is_fault_of_data(error):
                    raise
                terminal.say(f"{self.name}: {one_line(error)}")
                message = f"The split {cut_short(name)!r} could not be read, to compare its poses."
                self.warnings.append(Caveat("not_compared", message))
        return list({(each.name, each.info): each for each in found}.values())

    def _other_rows(self, name: str) -> OtherRows:
        most = min(self.settings.rows, MOST_ROWS[self.settings.effort] // 2)
        side = self.described.side and max(self.described.side, LEAST_SIDE)
        options = replace(self.sample.options, rows=most, side=side)
        other = read_other_rows(name, self.sample, self.other_splits, options, self.cache)
        if other.described.kind not in kind_of(self.described.kind, self.described.group).nouns:
            raise InputError(
                f"{other.name} holds {other.described.kind} data, whose poses cannot be compared "
                f"with those of {self.described.kind} data; give --against rows of that kind."
            )
        return other

    def _given(self, argument: Any) -> Any:
        if isinstance(argument, RowsInfo):
            return next(each for each in self.others if each.info == argument).sample.unlabelled
        return self.sample.label(argument) if isinstance(argument, LabelInfo) else argument

    def run(
        self, test: SymmetryTest, step: Callable[..., T], *arguments: Any, doing: str = ""
    ) -> T:
        """`step(sample, options, progress, *arguments)`, cached under all that it is given.

        The step's return type must be annotated and fit in JSON. A `LabelInfo` reaches it as the
        `Label`, and a `RowsInfo` as the `Sample`. `doing` names a step that is a test, and not a
        quick derivation.
        """
        unused = {
            n: FIELDS[n].default
            for n, how in declared(test.options).items()
            if test.name in how.ignored_by
        }
        options = self.settings.options(test.options, group=self.described.group, **unused)
        name = f"{self.name}: {doing or step.__name__.replace('_', ' ')}"

        def call() -> tuple[T, str]:
            from ...symmetry.torch_state import torch_defaults
            from .pretrained import frozen_model

            self.computed |= bool(doing)
            # The rows come first: no GPU should sit idle, yet taken, during a download.
            sample = self.sample.unlabelled
            given = list(map(self._given, arguments))
            with (
                torch_defaults(),
                devices.holding(options.device, self.home) as device,
                terminal.progress(name) if doing else nullcontext(silent) as progress,
            ):
                with_model = replace(options, model=frozen_model(options.scorer))
                return step(sample, with_model, progress, *given), device

        key = (self.described.fingerprint, keyed(options), arguments)
        returns = get_type_hints(step, localns={"Sample": Sample, "Label": Label})["return"]
        result, device = self.cache.run(step, call, GenericAlias(tuple, (returns, str)), name, key)
        self.devices |= {device} if doing else set()
        return result
