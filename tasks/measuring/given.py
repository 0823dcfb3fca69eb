"""The sample of data that a program holds in memory."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

from ...symmetry.errors import InputError, unknown_name
from ...symmetry.learning.progress import Progress
from ...symmetry.options import Options
from ..loading import DataOptions, Loaded, Target
from ..loading.errors import listed
from ..loading.in_memory.holders import splits_of
from ..loading.in_memory.table import load_rows
from ..loading.options import names_in
from .cache import Cache
from .others import split_called
from .sample import Description, LazySample, describe_rows


class GivenSample(LazySample):
    def __init__(self, splits: Mapping[str, Any], split: str, options: DataOptions) -> None:
        others = tuple(name for name in splits if name != split)
        super().__init__(Target("data", "memory", "default", split, None, "", (), others), options)
        self.splits = splits

    @classmethod
    def of(cls, data: Any, options: DataOptions) -> Self:
        splits = splits_of(data)
        asked = names_in(options.split) or (("train",) if len(splits) > 1 else tuple(splits))
        if asked[1:]:
            raise InputError(f"audit_data audits one split; name one of {listed(splits)}.")
        if not (split := split_called(asked[0], list(splits))):
            raise unknown_name("split", asked[0], splits)
        return cls(splits, split, options)

    def _load(self, progress: Progress) -> Loaded:
        return load_rows(self.splits[self.target.split], self.options, progress)

    def described(self, options: Options, cache: Cache) -> Description:
        described = describe_rows(self, options)
        self.target = replace(self.target, fingerprint=described.fingerprint)
        return described

    def of_split(self, split: str, options: DataOptions) -> LazySample:
        return GivenSample(self.splits, split, options)
