"""The side that images are reduced to: the fewer they are, the more of each can be afforded."""

from math import isqrt
from typing import NamedTuple

from ...errors import InputError

# Of all rows together, as in 10,000 images of 32 pixels a side.
_PIXELS = 10_000 * 32**2
# Of all rows together, at a side that the user gives. In colour, they take about 6 GB to test.
MAX_SAMPLE_PIXELS = 160_000_000


class Sides(NamedTuple):
    """The side is a multiple of `step` from `least` to `most`, if the images are that large."""

    least: int
    most: int
    step: int = 1

    def for_rows(self, count: int) -> int:
        affordable = isqrt(_PIXELS // count) // self.step * self.step
        return min(max(affordable, self.least), self.most)

    def held(self, count: int) -> int:
        """While rows are still being read. `most` is twice `least`, so two steps blur as one."""
        return self.least if self.for_rows(count) == self.least else self.most

    def check(self, count: int, side: int) -> None:
        if self.least == self.most and count * side**2 > MAX_SAMPLE_PIXELS:
            raise InputError(
                f"Only {MAX_SAMPLE_PIXELS // side**2:,} images fit at a side of {side:,}; give a "
                "smaller --side, or fewer --rows."
            )


# By scorer. The pretrained model reads squares of 14 pixels.
_SIDES = {"default": Sides(32, 64, 16), "pretrained": Sides(84, 168, 14)}


def sides_for(scorer: str = "default", side: int | None = None) -> Sides:
    return Sides(side, side) if side else _SIDES.get(scorer, _SIDES["default"])
