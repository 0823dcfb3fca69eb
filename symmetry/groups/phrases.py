"""The groups by name, with the words that a report uses for each. Imports nothing heavy."""

from typing import NamedTuple


class Phrases(NamedTuple):
    """`aspect` is the respect in which the rows may be biased, and `done` what was done to their
    copies. Both may name the {rows} and their {parts}. `verb` is `done` in one word.
    """

    aspect: str = "the poses of the {rows}"
    done: str = "transformed at random"
    verb: str = "turned"


SPATIAL_GROUPS = {
    "so3": Phrases("how the {rows} are oriented", "rotated at random"),
    "o3": Phrases("how the {rows} are oriented or mirrored", "rotated and mirrored at random"),
    **{
        f"so2-{a}": Phrases(
            f"how the {{rows}} are turned about the {a} axis", f"turned at random about {a}"
        )
        for a in "xyz"
    },
    **{
        f"mirror-{a}": Phrases(
            f"which way the {{rows}} face along the {a} axis",
            f"mirrored at random along {a}",
            "mirrored",
        )
        for a in "xyz"
    },
}
PLANAR_GROUPS = {
    "c4": Phrases("how the {rows} are turned", "given random quarter turns"),
    "d4": Phrases("how the {rows} are turned or mirrored", "given random quarter turns and flips"),
    "flip": Phrases(
        "whether the {rows} face left or right", "flipped left to right at random", "flipped"
    ),
}
ORDER_GROUPS = {
    "permutation": Phrases(
        "the order in which the {rows} list their {parts}", "with shuffled {parts}"
    )
}
