"""Checking the options against a sample, and preparing it once for all the tests."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from ..errors import InputError
from ..groups import MatrixGroup
from ..learning.devices import describe, find_device
from ..options import Options
from ..results import Caveat
from ..sample import Clouds, Sample
from ..stats.ids import Ids, numbered
from ..stats.seeds import Seed
from ..stats.units import MIN_UNITS, Units, find_units
from . import find_group, prepare_rows
from .rows import Rows

_TURNING_KINDS = ("vector", "pseudovector", "tensor", "atom-vector")


@dataclass(frozen=True)
class Prepared:
    rows: Rows
    units: Units
    clusters: Ids | None


_prepared: WeakKeyDictionary[Sample, tuple[object, Prepared]] = WeakKeyDictionary()


def check_options(sample: Sample, options: Options) -> Options:
    """Fill in the natural group, and refuse what cannot work before anything is trained."""
    group = find_group(sample.data, options.group)
    find_device(options.device)
    if len(sample) < MIN_UNITS:
        raise InputError(f"An audit needs at least {MIN_UNITS} rows; there are {len(sample)}.")
    spatial = isinstance(group, MatrixGroup)
    if options.scorer == "transformer" and not (spatial and isinstance(sample.data, Clouds)):
        raise InputError("The transformer scores turned molecules and clouds; use the default.")
    if options.scorer == "distilbert" and (spatial or sample.data.kind == "point-cloud"):
        raise InputError("DistilBERT scores atom order; use it on atoms with group permutation.")
    for label in sample.labels:
        turns = label.kind in _TURNING_KINDS
        if turns and isinstance(group, MatrixGroup) and label.values.shape[-1] != group.dimension:
            raise InputError(
                f"The {label.kind} label {label.name!r} has {label.values.shape[-1]} components, "
                f"but {group.name} acts on {group.dimension}; give its kind as scalar."
            )
    own_group = isinstance(options.group, MatrixGroup)
    return options if own_group else replace(options, group=group.name)


def device_name(options: Options) -> str:
    return describe(find_device(options.device))


def storage_notes(sample: Sample, options: Options) -> tuple[list[Caveat], int]:
    """What preparing the rows found, which bears on every test, and the independent units."""
    prepared = prepare(sample, check_options(sample, options))
    return [*prepared.rows.caveats, *prepared.units.caveats], prepared.units.independent


def prepare(sample: Sample, options: Options) -> Prepared:
    """The sample on the device. It is kept for the next test while the sample lives."""
    group, device = find_group(sample.data, options.group), find_device(options.device)
    key = (group, device, options.seed)
    if sample in _prepared and _prepared[sample][0] == key:
        return _prepared[sample][1]
    seed = Seed(options.seed)
    rows = prepare_rows(sample.data, group, device, seed / "rows")
    units = find_units(rows, sample.units, seed / "units")
    clusters = None if sample.clusters is None else numbered(sample.clusters)
    _prepared[sample] = key, Prepared(rows, units, clusters)
    return _prepared[sample][1]
