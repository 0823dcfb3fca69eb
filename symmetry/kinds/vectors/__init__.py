"""Plain vectors in any dimension, which only the array interface takes."""

from ...groups.phrases import SPATIAL_GROUPS
from ..base import Kind, Nouns

VECTORS = Kind(
    name="plain vectors",
    package=__name__,
    nouns={"vector": Nouns()},
    groups=SPATIAL_GROUPS,
    own_groups=True,
)
