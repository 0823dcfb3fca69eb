"""The names that columns go by: those that a turn needs too, and those of splits and energies."""

import re
from functools import lru_cache

from ....symmetry.names import *  # noqa: F403
from ....symmetry.names import (
    IMAGES,
    NOT_POSITIONS,
    PLACES,
    POSITIONS,
    SPECIES,
    STRUCTURE_WORDS,
    VAGUE,
    VOLUMES,
    core,
    words,
)

SPLIT_WORDS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "dev", "val"),
    "test": ("test", "testing", "eval", "evaluation"),
}
SPLIT_OF_WORD = {word: split for split, spellings in SPLIT_WORDS.items() for word in spellings}
ENERGIES = ("energy", "energies", "totalenergy", "e", "potentialenergy", "dfttotalenergy")


@lru_cache(maxsize=8192)
def is_geometry(name: str) -> bool:
    return core(name) in POSITIONS | STRUCTURE_WORDS | IMAGES | SPECIES | {"x", "filename", "sites"}


@lru_cache(maxsize=8192)
def holds_samples(name: str) -> bool:
    """Whether an array of this name could be the data, and not something measured on it."""
    return core(name) in POSITIONS | IMAGES | VOLUMES | VAGUE or (
        bool({*words(name)} & PLACES) and not {*words(name)} & NOT_POSITIONS
    )


def split_in(path: str) -> str | None:
    """The split that the outermost word of a path or name stands for."""
    found = (
        SPLIT_OF_WORD.get(word) for word in map(str.lower, re.findall("[A-Z]?[a-z]+|[A-Z]+", path))
    )
    return next(filter(None, found), None)
