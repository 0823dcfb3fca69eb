"""What the task test sees of whole vectors."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...groups.base import turn
from ...stats.seeds import Seed, normal
from ..whole_rows import WholeRows

_WAVES = 48


def whole_vectors(vectors: Tensor, elements: Tensor, seed: Seed) -> WholeRows:
    """(rows, count, dimension) vectors, about 1 long, under their `elements`."""
    turned = turn(vectors, elements)
    components = torch.cat([turned, normalize(turned, dim=3)], 2).flatten(2)
    phases = turned.flatten(2) @ normal(seed.on("cpu"), vectors[0].numel(), _WAVES).to(vectors)
    return WholeRows(
        vectors.norm(dim=2),
        torch.cat([components, components.abs()], 2),
        [turned.flatten(2), torch.cat([phases.cos(), phases.sin()], 2)],
    )
