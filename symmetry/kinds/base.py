"""What is known of a kind of data without torch: its names, and its words in a report."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from ..groups.phrases import Phrases

if TYPE_CHECKING:
    from .rows import Rows
    from .trainers import Trainers


class Nouns(NamedTuple):
    rows: str = "rows"
    parts: str = "atoms"
    remark: str = ""  # why most groups do not act on such data


class Caption(NamedTuple):
    """`title` may name a {part}, {one} of them, or an {axis}. `detail` goes below it, and
    the scale of a profile must `span` these values.
    """

    title: str
    detail: str = ""
    span: tuple[float, ...] = (0,)


@dataclass(frozen=True, kw_only=True)
class Kind:
    """One sort of data under one family of groups."""

    name: str
    package: str  # its module `rows` has the subclass of `Rows`, as ROWS
    nouns: Mapping[str, Nouns]  # by each `Data.kind` that it takes
    groups: Mapping[str, Phrases]  # by name, the natural one first
    roles: tuple[str, ...] = ()  # of its columns; the first names its module in loading/readers
    scorers: Mapping[str, str] = field(default_factory=dict)  # and what other kinds are told
    captions: Mapping[str, Caption] = field(default_factory=dict)  # of its figures and subgroups
    pose: str = "the way it is turned or mirrored"  # where a group's `Phrases` have none
    diagnosed: bool = False  # whether its rows have subgroups to test
    tried: bool = False  # whether they have `trial_inputs`
    own_groups: bool = False  # whether a user's `MatrixGroup` can act on them
    in_order: bool = False  # whether the pose is an order, whose best m differs for each patch size

    @property
    def rows(self) -> "type[Rows]":
        return import_module(".rows", self.package).ROWS

    @property
    def trainers(self) -> "Trainers | None":
        """TRAINERS in its module `trainers`, if it has one. That must not import torch."""
        if not self.package or not find_spec(".trainers", self.package):
            return None
        return import_module(".trainers", self.package).TRAINERS
