"""A toy kind: signals of one length, under reversal in time."""

from symaudit.symmetry.groups.phrases import Phrases
from symaudit.symmetry.kinds.base import Kind, Nouns

SIGNALS = Kind(
    name="signals",
    package=__name__,
    nouns={"signal": Nouns("signals", "steps")},
    groups={"reverse": Phrases("which way the {rows} run", "reversed at random", "reversed")},
    roles=("signal",),
    pose="its direction in time",
)
