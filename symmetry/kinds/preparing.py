"""Checking the options against a sample, and preparing it once for all the tests."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
import torch

from ..errors import InputError
from ..groups.base import Group, MatrixGroup
from ..learning.devices import find_device
from ..options import Options
from ..results import TURNING_KINDS
from ..sample import Data, Sample
from ..stats.ids import Ids, numbered
from ..stats.levels import MIN_UNITS
from ..stats.seeds import Seed
from ..stats.units import Units, find_units
from . import choose_group, kinds_taking, scorers
from .base import Kind
from .rows import Rows


@dataclass(frozen=True)
class Prepared:
    kind: Kind
    rows: Rows
    units: Units
    clusters: Ids | None


_prepared: WeakKeyDictionary[Sample, tuple[object, Prepared]] = WeakKeyDictionary()


def find_kind(data: Data, group: str | MatrixGroup | None) -> tuple[Kind, Group]:
    """The kind as which the data is tested under that group, or under its natural one."""
    if isinstance(group, MatrixGroup):
        kinds = kinds_taking(data.kind)
        if kinds[0].own_groups:
            return kinds[0], group
        fitting = dict.fromkeys(name for kind in kinds for name in kind.groups)
        raise InputError(f"For {data.kind} data, choose from: {', '.join(fitting)}.")
    kind, name = choose_group(data.kind, None if group is None else str(group))
    return kind, next(each for each in kind.rows.groups if each.name == name)


def check_options(sample: Sample, options: Options) -> Options:
    """Fill in the natural group, and refuse what cannot work before anything is trained."""
    kind, group = find_kind(sample.data, options.group)
    kind.rows.check(sample.data, group, options)
    find_device(options.device)
    if len(sample) < MIN_UNITS:
        raise InputError(f"An audit needs at least {MIN_UNITS} rows; there are {len(sample)}.")
    if options.scorer not in ("default", *kind.scorers):
        raise InputError(scorers()[options.scorer])
    for label in sample.labels:
        turns = label.kind in TURNING_KINDS
        if turns and isinstance(group, MatrixGroup) and label.values.shape[-1] != group.dimension:
            raise InputError(
                f"The {label.kind} label {label.name!r} has {label.values.shape[-1]} components, "
                f"but {group.name} acts on {group.dimension}; give its kind as scalar."
            )
    own_group = isinstance(options.group, MatrixGroup)
    return options if own_group else replace(options, group=group.name)


def prepare(sample: Sample, options: Options) -> Prepared:
    """The sample on the device. It is kept for the next test while the sample lives."""
    kind, group = find_kind(sample.data, options.group)
    arguments = (kind, group, find_device(options.device), Seed(options.seed))
    if sample not in _prepared or _prepared[sample][0] != arguments:
        _prepared[sample] = arguments, _prepare(sample, *arguments)
    prepared = _prepared[sample][1]
    return replace(prepared, rows=prepared.rows.scored_by(options))


def _prepare(
    sample: Sample, kind: Kind, group: Group, device: torch.device, seed: Seed
) -> Prepared:
    rows = kind.rows.prepare(sample.data, group, device, seed / "rows")
    given = np.arange(len(rows)) if sample.units is None else numbered(sample.units)
    descriptors = rows.copy_descriptors(seed / "units"), rows.pose_free_descriptor(seed / "turned")
    units = find_units(given, *descriptors, rows.identities())
    clusters = None if sample.clusters is None else numbered(sample.clusters)
    return Prepared(kind, rows.settled(units.ids), units, clusters)
