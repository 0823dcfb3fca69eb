"""One audit while it runs: its sample, what the tests have found, and the cache of their steps."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import GenericAlias
from typing import Any, TypeVar, get_type_hints

from ...symmetry.kinds.figures import FigureData
from ...symmetry.learning.progress import silent
from ...symmetry.options import declared
from ...symmetry.results import Caveat
from ...symmetry.sample import Label, Sample
from ...symmetry.trial.results import Run
from ..audits.base import SymmetryTest
from ..report.naming import title
from ..runtime import terminal
from ..settings import FIELDS
from ..settings.model import Settings
from . import devices
from .cache import Cache, keyed
from .sample import Description, LabelInfo, LazySample

T = TypeVar("T")


@dataclass
class Audit:
    """`results` are by the report's attribute. `computed` is False while every test was cached."""

    sample: LazySample
    described: Description
    settings: Settings
    cache: Cache
    home: Path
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

    def run(
        self, test: SymmetryTest, step: Callable[..., T], *arguments: Any, doing: str = ""
    ) -> T:
        """`step(sample, options, progress, *arguments)`, cached under all that it is given.

        The step's return type must be annotated and fit in JSON. A `LabelInfo` reaches it as the
        `Label`. `doing` names a step that is a test, and not a quick derivation.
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
            given = [self.sample.label(it) if isinstance(it, LabelInfo) else it for it in arguments]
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
