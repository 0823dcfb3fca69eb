"""The order in which a row lists its atoms or points, under permutations."""

from ...groups.phrases import ORDER_GROUPS
from ..base import Caption, Kind, Nouns
from ..clouds import CLOUDS

_APART = "places apart in the list"
ORDERS = Kind(
    name="atom order",
    package=__name__,
    nouns={
        **CLOUDS.nouns,
        "crystal-text": Nouns("crystals", remark="The text holds no orientation. "),
    },
    groups=ORDER_GROUPS,
    roles=("text",),
    scorers={"distilbert": "DistilBERT scores atom order; use it on atoms with group permutation."},
    captions={
        "same-element": Caption("Share of same-element pairs", _APART),
        "atomic-number": Caption(
            "Atomic number, less the row's mean", "fifth of the list", (-1, 1)
        ),
        "distance": Caption("Mean distance within a pair", _APART),
    },
    in_order=True,
)
