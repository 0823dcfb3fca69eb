"""The end of the advice: which flips and turns a trainer should use, as settings to paste."""

from collections.abc import Collection
from dataclasses import dataclass

from ..groups.phrases import listed
from ..kinds.trainers import Trainers
from ..results import Augmentation, AugmentationScope

_NONE_EXACT = "No settings here draw exactly that."


@dataclass(frozen=True)
class Choices:
    """The sets of settings that one diagnosis allows. `group` is the one that was audited."""

    trainers: Trainers
    group: str
    preserved: Collection[str]
    broken: Collection[str]
    warnings: Collection[str]

    def nothing(self) -> Augmentation:
        """Written out, since some trainers flip unless they are told not to."""
        text = "To keep every label true, these settings switch all flips and turns off."
        return self._of(AugmentationScope.OFF, set(), text)

    def kept(self, caution: str) -> Augmentation:
        """`caution` is what the labels call for, if the task test did not clear them."""
        on = self._allowed()
        off = [name for name in self.trainers.switches if name not in on]
        broken = [name for name in off if self.trainers.implied({name}) & {*self.broken}]
        undecided = [name for name in off if name not in broken]
        sentences = [
            "For a model that meets poses like the stored ones, these settings are meant to keep "
            "the mix of poses as it is."
        ]
        if largest := self._largest(on):
            sentences += [f"On: {self._words(largest)}.", caution or self._untested(largest)]
        if broken:
            sentences.append(f"Off, as the symmetry is broken: {self._words(broken)}.")
        if undecided:
            sentences.append(f"Off, as the tests left it undecided: {self._words(undecided)}.")
        return self._of(AugmentationScope.PRESERVED, on, " ".join(filter(None, sentences)))

    def whole(self) -> list[Augmentation]:
        """The audited group as well, for the trainers that can draw it, if it adds anything."""
        on = self.trainers.implied({self.group, *self._allowed()})
        if on == self._allowed():
            return []
        text = "The augmentation advised above goes further, and may change the mix of poses."
        return [self._exactly(on, text, "To follow it, use these instead.")]

    def for_any_pose(self, caution: str) -> Augmentation:
        on = self.trainers.implied({self.group, *self._allowed()})
        text = "The model will meet other poses, so its training goes further than the stored ones."
        return self._exactly(on, text, caution)

    def _exactly(self, on: set[str], text: str, before_them: str) -> Augmentation:
        found = [each for each in self.trainers.settings(on, self.warnings) if each.exact]
        rest = [before_them, f"On: {self._words(self._largest(on))}."] if found else [_NONE_EXACT]
        text = " ".join(filter(None, [text, *rest]))
        return Augmentation(AugmentationScope.GROUP, sorted(on), text, found)

    def _allowed(self) -> set[str]:
        return self.trainers.allowed(self.preserved, self.broken)

    def _largest(self, on: set[str]) -> list[str]:
        """The switches that are on, without those that one other includes."""
        names = [name for name in self.trainers.switches if name in on]
        inner = {each for name in names for each in self.trainers.implied({name}) - {name}}
        return [name for name in names if name not in inner]

    def _untested(self, switches: list[str]) -> str:
        """As many left shoes as right ones are symmetric under a flip, which swaps their labels."""
        tested = self.trainers.implied({self.group})
        if not (beyond := [name for name in switches if name not in tested]):
            return ""
        return f"The labels were not tested under {self._words(beyond)}: check that they stay true."

    def _words(self, names: list[str]) -> str:
        return listed([self.trainers.switches[name] for name in names])

    def _of(self, scope: AugmentationScope, on: set[str], text: str) -> Augmentation:
        return Augmentation(scope, sorted(on), text, self.trainers.settings(on, self.warnings))
