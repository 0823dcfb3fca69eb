"""The turns that a row is tried under, and the search for its best one in an infinite group."""

from collections.abc import Callable
from itertools import permutations, product

import torch
from torch import Tensor

from ...groups.base import MatrixGroup
from ...stats.seeds import normal, uniform

# Of the poses that training contrasts with the stored one, this share is uniform, and as many are
# tilts, which teach it where exactly the pose lies. The rest mix up the axes, the hardest to tell.
_SLANTED_SHARE = 0.25
# In radians, about, as the steps are.
_TILT = 0.25
# The first spans the gaps between the drawn starts, and no scorer resolves the last.
_ROUGH_STEPS, _FINE_STEPS = (0.25, 0.15, 0.1), (0.08, 0.08, 0.05, 0.03, 0.02)
_CLIMBERS = 24

Score = Callable[[Tensor], Tensor]
"""(rows, poses) logits of some rows under (rows, poses, d, d) turns."""


def usual_turns(group: MatrixGroup, device: torch.device) -> Tensor:
    """The identity, then the rest of a finite group, or those elements that mix up the axes."""
    if group.members is not None:
        return group.members.to(device)
    eye = torch.eye(size := group.dimension, device=device)
    signs = torch.tensor(list(product((1.0, -1.0), repeat=size)), device=device)
    mixes = torch.cat([signs[:, None] * eye[list(order)] for order in permutations(range(size))])
    # A frame follows the elements of its group, and no other matrix.
    expected = mixes @ group.pose_of(eye[None])
    return mixes[(group.pose_of(mixes.mT) - expected).abs().amax((1, 2)) < 1e-3]


def nudges(group: MatrixGroup, count: int, step: float, generator: torch.Generator) -> Tensor:
    """Elements near the identity: how the frame of the axes moves when they are shaken."""
    eye = group.identity(generator.device)
    shaken = eye + step * normal(generator, count, *eye.shape)
    return group.pose_of(shaken) @ group.pose_of(eye[None]).mT


def contrasted_turns(group: MatrixGroup, usual: Tensor) -> MatrixGroup:
    """What training draws from. Uniform draws would hardly ever be a quarter turn, or a tilt."""
    if group.members is not None or len(usual) == 1:
        return group

    def sampler(count: int, generator: torch.Generator) -> Tensor:
        device = generator.device
        places = torch.randint(1, len(usual), (count,), generator=generator, device=device)
        sort = uniform(generator, count, 1, 1)
        tilts = nudges(group, count, _TILT, generator)
        slants = group.draw(count, generator).where(sort < _SLANTED_SHARE, tilts)
        return slants.where(sort < 2 * _SLANTED_SHARE, usual.to(device)[places])

    return MatrixGroup(name=group.name, dimension=group.dimension, sampler=sampler)


def best_turns(
    guide: Score,
    score: Score,
    group: MatrixGroup,
    usual: Tensor,
    rows: int,
    generator: torch.Generator,
) -> tuple[Tensor, Tensor]:
    """Per row, the highest `score` and its turn. Its peak is narrow, so the `guide` goes first."""
    size = group.dimension

    def climbed(by: Score, turns: Tensor, steps: tuple[float, ...]) -> tuple[Tensor, Tensor]:
        """Each round drops half of the climbers."""
        logits = by(turns)
        for number, step in enumerate(steps):
            turns = _highest(logits, turns, min(max(1, _CLIMBERS >> number), turns.shape[1]))[1]
            tried = (
                torch.cat([usual[:1], nudges(group, 5 * size, step, generator)]) @ turns[:, :, None]
            )
            scored = by(tried.flatten(1, 2)).view(tried.shape[:3])
            logits, turns = (each.squeeze(2) for each in _highest(scored, tried, 1))
        return _highest(logits, turns, 1)

    drawn = group.draw(7**size, generator).expand(rows, -1, -1, -1)
    roughly = climbed(guide, drawn, _ROUGH_STEPS)[1]
    # The guide easily finds the axes, and as easily ends with the wrong one up.
    logits, turns = climbed(score, usual @ roughly, _FINE_STEPS)
    return logits[:, 0], turns[:, 0]


def _highest(logits: Tensor, turns: Tensor, count: int) -> tuple[Tensor, Tensor]:
    best = logits.topk(count)
    return best.values, turns.take_along_dim(best.indices[..., None, None], -3)
