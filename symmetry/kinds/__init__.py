"""The kinds of data, and which groups act on each."""

import torch

from ..errors import InputError, unknown_name
from ..groups import BY_NAME, Group, MatrixGroup
from ..options import GROUPS, IMAGE_GROUPS, SPATIAL_GROUPS
from ..sample import Clouds, Images, Vectors
from ..stats.seeds import Seed
from .clouds.rows import CloudRows
from .images.rows import ImageRows
from .orders.rows import OrderRows
from .rows import Rows
from .vectors.rows import VectorRows

# The natural group of each kind comes first.
GROUPS_OF_KIND = {
    "molecule": (*SPATIAL_GROUPS, "permutation"),
    "point-cloud": (*SPATIAL_GROUPS, "permutation"),
    "periodic": (*SPATIAL_GROUPS, "permutation"),
    "crystal-text": ("permutation",),
    "image": IMAGE_GROUPS,
    "vector": SPATIAL_GROUPS,
}


def find_group(data: Clouds | Images | Vectors, group: str | MatrixGroup | None) -> Group:
    """The group of that name, or the natural one, once it is known to act on the data."""
    fitting = GROUPS_OF_KIND[data.kind]
    if isinstance(group, MatrixGroup):
        if data.kind in ("image", "crystal-text"):
            raise InputError(f"For {data.kind} data, choose from: {', '.join(fitting)}.")
        found: Group = group
    else:
        name = fitting[0] if group is None else str(group).lower()
        if name not in GROUPS:
            raise unknown_name("group", name, GROUPS)
        if name not in fitting:
            why = " The text holds no orientation." if data.kind == "crystal-text" else ""
            raise InputError(
                f"The group {name} does not act on {data.kind} data.{why} "
                f"Choose from: {', '.join(fitting)}."
            )
        found = BY_NAME[name]
    if isinstance(data, Clouds) and data.positions.shape[1] != 3:
        raise InputError(f"Points have {data.positions.shape[1]} coordinates; give three each.")
    dimension = data.values.shape[1] if isinstance(data, Vectors) else 3
    if isinstance(found, MatrixGroup) and data.kind != "image" and found.dimension != dimension:
        raise InputError(
            f"The group {found.name} acts in {found.dimension} dimensions and the data has "
            f"{dimension}; give a MatrixGroup that fits."
        )
    return found


def prepare_rows(
    data: Clouds | Images | Vectors, group: Group, device: torch.device, seed: Seed
) -> Rows:
    if not isinstance(group, MatrixGroup):
        assert isinstance(data, Clouds)
        return OrderRows.prepare(data, device, seed)
    if isinstance(data, Clouds):
        return CloudRows.prepare(data, group, device, seed)
    if isinstance(data, Images):
        return ImageRows.prepare(data, group, device, seed)
    return VectorRows(torch.as_tensor(data.values[:, None], device=device), group)
