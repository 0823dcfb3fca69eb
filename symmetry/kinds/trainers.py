"""What a kind knows of other projects' trainers, and which symmetries they may be told to use."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from ..results import TrainerSettings


@dataclass(frozen=True, kw_only=True)
class Trainers:
    """Subgroups go by their names in a diagnosis, so that a stored report needs no torch."""

    switches: Mapping[str, str]  # the subgroups that a user turns on or off, in words
    rules: Sequence[tuple[set[str], set[str]]]  # all of the first together imply the second
    # From a set of subgroups that implies no other, and the codes of the report's warnings.
    settings: Callable[[set[str], Collection[str]], list[TrainerSettings]]

    def implied(self, subgroups: Collection[str]) -> set[str]:
        """All that lie within the group which these generate. Unknown names are left out."""
        known = {name for given, follows in self.rules for name in given | follows}
        found = known.intersection(subgroups)
        while (
            more := {n for given, follows in self.rules if given <= found for n in follows} - found
        ):
            found |= more
        return found

    def allowed(self, preserved: Collection[str], broken: Collection[str]) -> set[str]:
        """What the `preserved` imply, without any that together would imply a broken one."""
        kept, size = self.implied(preserved).intersection(preserved), 0
        while not self.implied(kept).isdisjoint(broken):
            size += 1
            clashing = (c for c in combinations(kept, size) if self.implied(c) & {*broken})
            kept = kept.difference(*clashing)
        return self.implied(kept)
