"""A diagnosis in words, and as lines of torch."""

from collections.abc import Sequence

from ...groups.subgroups import Subgroup


def _listed(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def sentence(kept: Sequence[Subgroup], broken: Sequence[str], undecided: int) -> str:
    """`kept` are preserved subgroups that imply all the other preserved ones."""
    if states := [subgroup.state(broken) for subgroup in kept]:
        return f"As far as the tests can tell, the poses are {_listed(states)}."
    if not undecided:
        return "Every symmetry that was tested is broken."
    if not broken:
        return "The tests could not tell which symmetries hold; more independent rows would help."
    return f"No symmetry was shown to hold: {len(broken)} are broken and {undecided} undecided."


def augmentation(kept: Sequence[Subgroup]) -> str:
    return _listed([subgroup.words.augmentation for subgroup in kept])


def code(kept: Sequence[Subgroup], stored_origin: bool) -> str:
    """A function `augment` of one row."""
    lines = [line for subgroup in kept for line in subgroup.words.lines]
    head, *body = kept[0].function(lines, stored_origin)
    return "\n".join(["import torch", "", head, *(f"    {line}" for line in body)])
