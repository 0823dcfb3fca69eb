"""The sizes past which input is refused or reduced. docs/data.md states them."""

from ...symmetry.errors import InputError

MAX_POINTS = 5_000_000
MAX_ATOMS = 100_000
MAX_SAMPLE_POINTS = 40_000_000
MAX_PIXELS = 80_000_000
MAX_VOXELS = 300_000_000
MAX_SAMPLE_VOXELS = 200_000_000
MAX_STRUCTURE_CHARACTERS = 10_000_000
MAX_LINE_CHARACTERS = 100_000_000
MAX_CONFIGS = 8
# Of one dataset in one command. Each adds several kB to the card.
MAX_SPLITS = 100
# What it may cost to learn that a dataset on the Hub has no geometry.
PEEK_BYTES = 990_000
# Larger point clouds are thinned to this many points as they are read.
KEPT_POINTS = 2048
# As many rows are held at once, to find the roles in.
ROWS_HELD = 64
# A file that swells more than this would cost time and memory out of all proportion to its size.
MAX_SWELLING = 100
# Whatever it holds, this much is parsed in a few seconds.
SMALL_BYTES = 8 << 20


class LimitError(InputError):
    """A row is past a limit. The message completes "the row ..."."""

    def about(self, where: str) -> InputError:
        return InputError(f"Too large: {where} {self}")


def check_limit(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise LimitError(f"has {count:,} {what}, past the limit of {limit:,}; {remedy}.")


def check_unpacked(
    size: float, packed: int, most: int = MAX_SWELLING, remedy: str = "store it uncompressed"
) -> None:
    if size > max(SMALL_BYTES, most * packed):
        raise LimitError(f"unpacks to over {most:,} times its size, which is the limit; {remedy}.")
