"""The groups by name, with the words that a report uses for each. Imports nothing heavy."""

from collections.abc import Sequence
from typing import NamedTuple


class Phrases(NamedTuple):
    """`aspect` is the respect in which the rows may be biased, and `done` what was done to their
    copies. `verb` is `done` in one word, `moving` completes "... a row would falsify its label",
    and `pose`, if not the kind's, "A row's pose is". All may name the {rows} and their {parts}.
    """

    aspect: str = "the poses of the {rows}"
    done: str = "transformed at random"
    verb: str = "turned"
    moving: str = "transforming"
    pose: str = ""


def listed(phrases: Sequence[str], most: int | None = None) -> str:
    """Such as "a, b and c". Past the `most`, it ends in "and others"."""
    if most is not None and len(phrases) > most:
        phrases = [*phrases[:most], "others"]
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def _turns(aspect: str, done: str) -> Phrases:
    return Phrases(aspect, done, "turned", "turning", "the way it is turned")


def _turns_and_mirrors(aspect: str, done: str) -> Phrases:
    pose = "the way it is turned and whether it is mirrored"
    return Phrases(aspect, done, "turned", "turning or mirroring", pose)


SPATIAL_GROUPS = {
    "so3": _turns("how the {rows} are oriented", "rotated at random"),
    "o3": _turns_and_mirrors(
        "how the {rows} are oriented or mirrored", "rotated and mirrored at random"
    ),
    **{
        f"so2-{a}": _turns(
            f"how the {{rows}} are turned about the {a} axis", f"turned at random about {a}"
        )
        for a in "xyz"
    },
    **{
        f"mirror-{a}": Phrases(
            f"which way the {{rows}} face along the {a} axis",
            f"mirrored at random along {a}",
            "mirrored",
            "mirroring",
            f"which of its two mirror images along {a} is stored",
        )
        for a in "xyz"
    },
}
PLANAR_GROUPS = {
    "c4": _turns("how the {rows} are turned", "given random quarter turns"),
    "d4": _turns_and_mirrors(
        "how the {rows} are turned or mirrored", "given random quarter turns and flips"
    ),
    "flip": Phrases(
        "whether the {rows} face left or right",
        "flipped left to right at random",
        "flipped",
        "flipping",
        "which of its two mirror images, left or right, is stored",
    ),
    "so2": _turns("the angles at which the {rows} lie", "turned by random angles"),
    "o2": _turns_and_mirrors(
        "the angles at which the {rows} lie, or how they are mirrored",
        "turned by random angles and flipped",
    ),
}
ORDER_GROUPS = {
    "permutation": Phrases(
        "the order in which the {rows} list their {parts}",
        "with shuffled {parts}",
        "shuffled",
        "reordering",
        "the order of its {parts}",
    )
}
