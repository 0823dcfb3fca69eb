"""Does the pose predict a label only by telling which trajectory or source a row is from?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from ..learning.targets import MIN_CLASS_ROWS, LabelTarget
from ..results import Caveat
from ..sample import Sample
from ..stats.ids import Ids, numbered
from ..stats.levels import INFORMATIVE_T, MIN_UNITS_FOR_ABSENCE
from ..stats.units import Units
from .measures.probe import PoseProbe
from .measures.ratio import Ratio, informative

# Smaller sources count as one: the mean label of a few rows would give each row's own away.
_MIN_SOURCE_ROWS = 10
# Each source is a column of every regression.
_MAX_SOURCES = 100
# All pairs of these are compared.
_MAX_MAPPED_ROWS = 2000
# Two rows are linked if they share so many neighbours. A stray row then bridges no gap, and poses
# that fill a circle still hang together.
_NEIGHBOURS, _SHARED_NEIGHBOURS = 15, 6


@dataclass(frozen=True)
class Shortcut:
    """It is `all_there_is` if a pose signal within the sources is ruled out."""

    caveat: Caveat
    all_there_is: bool


class Sources(NamedTuple):
    """Sets of rows, what one is called, and a probe whose split runs through each of them."""

    ids: Ids
    noun: str
    probe: PoseProbe


def find_shortcut(
    sources: Sources, target: LabelTarget, label: str, found: Sequence[Ratio | None]
) -> Shortcut | None:
    """Tell the predictors each row's source, and see what is left of what they `found`.

    `found` is the ratio from frames, then the one from whole rows if that was measured.
    """
    ids, noun, probe = sources
    members = _members(ids, target.weights)
    if members.shape[1] < 2:
        return None
    left: list[Ratio | None] = []
    if (within := _within(target, members)) is not None:
        left.append(probe.from_frames(within, members))
        if len(found) > 1:
            whole = probe.from_whole_rows(within, members)
            left.append(whole.ratio if whole else None)
    for before, after in zip(found, left, strict=False):
        # A t that keeps half of its logarithm did not come from the sources.
        kept = before and after and informative(before) and after.t**2 >= before.t
        if kept or informative(after):
            return None
    message = (
        f"The pose predicts {label!r} only because it tells which {noun} a row is from. A model "
        f"that learns this shortcut will not carry over to a new {noun}, so it is no reason to "
        "avoid augmentation or an equivariant model."
    )
    ruled_out = all(ratio is not None and ratio.high < INFORMATIVE_T for ratio in left)
    return Shortcut(Caveat("pose_identifies_source", message), ruled_out)


def possible_sources(probe: PoseProbe, units: Units, sample: Sample) -> Iterator[Sources]:
    """The sets of rows that a pose could tell apart, though the units were held out."""
    if sample.sources is not None:
        yield Sources(numbered(sample.sources), "source", probe)
    if units.runs is not None:
        yield Sources(units.runs, "trajectory", probe)
    stated = sample.units is not None and numbered(sample.units).max() + 1 < len(sample)
    if not stated and sample.sources is None and _are_frames(probe, units):
        yield Sources(_islands_of_pose(probe), "trajectory", probe.split_by_row())


def _are_frames(probe: PoseProbe, units: Units) -> bool:
    """Do the rows show one object in a few poses?"""
    if units.runs is not None:
        return True
    identities = probe.rows.identities()
    if identities is None or units.independent >= MIN_UNITS_FOR_ABSENCE:
        return False
    return 2 * int(identities.codes.unique(return_counts=True)[1].max()) > len(identities.codes)


def _islands_of_pose(probe: PoseProbe) -> Ids:
    """Per row, its set of poses that no chain of near neighbours joins to any other.

    Frames of one molecule look so alike that its trajectories can be merged into one unit, or cut
    into several. Only the gaps between their poses tell them apart.
    """
    poses = probe.landmarks[:, 0]
    chosen = (probe.seed / "islands").numpy().permutation(len(poses))[:_MAX_MAPPED_ROWS]
    mapped = poses[torch.as_tensor(chosen, device=poses.device)]
    nearest = torch.cdist(mapped, mapped).topk(min(_NEIGHBOURS, len(mapped)), largest=False).indices
    near = mapped.new_zeros(len(mapped), len(mapped)).scatter(1, nearest, 1.0).cpu().numpy()
    links = csr_array(near)
    links = links * links.T * (links @ links.T) >= _SHARED_NEIGHBOURS
    islands = connected_components(links, directed=False)[1].astype(np.int64)
    sizes = np.bincount(islands)
    ashore = np.flatnonzero(sizes[islands] >= min(_NEIGHBOURS, sizes.max()))
    mapped = mapped[torch.as_tensor(ashore, device=poses.device)]
    closest = [torch.cdist(part, mapped).argmin(1) for part in poses.split(_MAX_MAPPED_ROWS)]
    return islands[ashore][torch.cat(closest).cpu().numpy()]


def _members(sources: Ids, weights: Tensor) -> Tensor:
    """(rows, sources), 1 where a labelled row is from that source."""
    labelled = (weights.sum(1) > 0).cpu().numpy()
    sizes = np.bincount(sources[labelled])
    named = np.argsort(-sizes, kind="stable")[:_MAX_SOURCES]
    members = sources[:, None] == named[sizes[named] >= _MIN_SOURCE_ROWS]
    members = np.column_stack([members, ~members.any(1)]) & labelled[:, None]
    return torch.as_tensor(members[:, members.any(0)], device=weights.device).float()


def _within(target: LabelTarget, members: Tensor) -> LabelTarget | None:
    """What the source does not tell of the label, or None if it tells all."""
    if target.kind == "class":
        classes = target.values[:, 0]
        counts = members.T @ classes
        present = counts >= MIN_CLASS_ROWS
        sorts = present.sum(1, keepdim=True)
        # Within each source that has several classes, each of them weighs the same.
        balanced = (counts * present).sum(1, keepdim=True) / (sorts * counts).clamp(min=1)
        weights = (members @ (balanced * (present & (sorts > 1))) * classes).sum(1, keepdim=True)
        return replace(target, weights=weights / weights.mean()) if weights.any() else None
    known = (target.weights > 0).double()[..., None]
    sums, counts = (
        members.double().T @ each.flatten(1)
        for each in (target.values * known, known.expand_as(target.values))
    )
    means = (members.double() @ (sums / counts.clamp(min=1))).view_as(target.values)
    rest = ((target.values - means) * known).float()
    # Values are at most 1, so this is float32's rounding.
    return replace(target, values=rest) if rest.abs().max() > 1e-7 else None
