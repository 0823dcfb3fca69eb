"""The rows whose poses an audit's own are compared with: another split, or another source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...symmetry.errors import InputError
from ...symmetry.options import Options
from ..loading import DataOptions, Target, resolve
from ..loading.errors import listed
from ..loading.options import ALL
from ..loading.records.names import SPLIT_OF_WORD, split_in
from ..loading.sources.address import parse_source
from ..report.naming import title
from ..runtime.errors import is_fault_of_data
from .cache import Cache
from .sample import Description, LazySample

# In the order in which they stand for what a model will meet.
_HELD_OUT = ("test", "validation")
# Some datasets have a test split for each of dozens of conditions.
_MOST_BY_DEFAULT = 3


@dataclass(frozen=True)
class RowsInfo:
    """Stands for other rows among the arguments of a step, and so in its key."""

    fingerprint: str


@dataclass(frozen=True)
class OtherRows:
    """`outside`: they are no split of the audited dataset."""

    name: str
    outside: bool
    sample: LazySample
    described: Description

    @property
    def info(self) -> RowsInfo:
        return RowsInfo(self.described.fingerprint)


def held_out_splits(own: str, others: Sequence[str]) -> list[str]:
    """The test split, else the validation split. Nobody trains on either of those."""
    if _role(own) in _HELD_OUT:
        return []
    for role in _HELD_OUT:
        named = [name for name in others if _role(name) == role]
        if found := [name for name in named if name.lower() in SPLIT_OF_WORD][:1] or named:
            return found[:_MOST_BY_DEFAULT]
    return []


def split_called(name: str, splits: Sequence[str]) -> str | None:
    """As typed, or in another spelling such as val for validation."""

    def usual(word: str) -> str:
        return SPLIT_OF_WORD.get(word.lower(), word.lower())

    return name if name in splits else next((s for s in splits if usual(s) == usual(name)), None)


def outside_target(source: str, own: Target, splits: Sequence[str]) -> Target:
    """The config of the same name, if it has several; and of that, what a model would meet."""
    try:
        targets = resolve(source, DataOptions(split=parse_source(source).split or ALL))
    except InputError as error:
        if not is_fault_of_data(error):
            raise
        known = f"its other splits: {listed(splits)}" if splits else "it has no other"
        raise InputError(
            f"--against {source!r} is no split of {title(own)} ({known}), nor a source. {error}"
        ) from error
    targets = [each for each in targets if each.config == own.config] or targets
    if len(configs := dict.fromkeys(each.config for each in targets)) > 1:
        raise InputError(
            f"--against {source!r} has several configs ({listed(configs)}); give the folder or "
            "the viewer's URL of one."
        )
    names = [each.split for each in targets]
    [split, *_] = held_out_splits("", names) or [split_called("train", names) or names[0]]
    return targets[names.index(split)]


def read_other_rows(
    name: str,
    own: LazySample,
    splits: Sequence[str],
    options: DataOptions,
    cache: Cache,
) -> OtherRows:
    """`name` is one of the other `splits`, or else a source."""
    if split_called(name, [own.target.split]) and name not in splits:
        raise InputError(f"--against {name!r} is the audited split; name another, or a source.")
    split = split_called(name, splits)
    target = None if split else outside_target(name, own.target, splits)
    failures = []
    for each in _readings(options, outside=not split):
        try:
            sample = LazySample(target, each) if target else own.of_split(str(split), each)
            shown = split or title(sample.target)
            return OtherRows(
                shown, not split, sample, sample.described(Options(device="cpu"), cache)
            )
        except InputError as error:
            if not is_fault_of_data(error):
                raise
            failures.append(error)
    raise InputError(f"The poses cannot be compared with those of {name!r}. {failures[-1]}")


def _readings(options: DataOptions, *, outside: bool) -> Iterator[DataOptions]:
    """Other rows need no label, and may lack the unit. Another source names its own columns."""
    options = replace(options, labels=(), by=None)
    yield options
    if options.unit:
        yield replace(options, unit=None)
    if outside and options.columns:
        yield replace(options, unit=None, columns=())


def _role(split: str) -> str | None:
    return SPLIT_OF_WORD.get(split.lower()) or split_in(split)
