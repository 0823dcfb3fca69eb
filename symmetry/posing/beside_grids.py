"""How a field takes a turn in a row with an image or a volume."""

from math import prod

from .. import names
from . import field_kinds as named
from .doubts import IMAGE_OR_MASK, OTHER_MEDIUM, Doubt, by_shape, unturnable
from .field_kinds import FieldKind
from .fields import SIZE_ALIAS, RowField
from .grids import MOST_CHANNELS, first_axis
from .labels import label_kind
from .subject import OF_A_MASK, RowSubject, grid_rank
from .values import as_numpy, is_sequence, sort_of

_DIRECTIONS = {"flow", "normal", "velocity", "displacement", "gradient"}
_SPACINGS = {"spacing", "voxelspacing", "pixelspacing", "voxelsize", "pixdim", "zooms"}
_SHAPES = {"shape", "size", "imagesize", "imageshape", "dims"}
# As one number, these name a hospital, a mark or a count.
_ALSO_PLAIN = {"center", "centre", "point", "points", "joint", "box", "flow"}


def kind_beside_grid(field: RowField, row: RowSubject) -> FieldKind | Doubt:
    if field.medium is not None and len(field.shape) != row.size:
        return OTHER_MEDIUM
    if field is row.grid or field.medium is not None or _covers_grid(field, row):
        return _grid_kind(field, row)
    if field.value is None or (is_sequence(field.value) and not len(field.value)):
        return FieldKind.SCALAR
    if _is_size(field, row):
        return FieldKind.SIZE
    if _is_drawing(field):
        return unturnable("places on the image, such as boxes")
    if not field.numbers or prod(field.shape) <= 1 or sort_of(field.array) == "b":
        return FieldKind.SCALAR
    if kind := label_kind(field, row):
        return kind
    # A point, a box, or the affine of a scan.
    fits = field.shape[-1] in (row.size, 2 * row.size) or field.shape == (row.size + 1,) * 2
    is_one_hot = len(field.shape) == 1 and {*as_numpy(field.array).tolist()} <= {0, 1}
    is_plain = named.names_scalars(field.alias) or is_one_hot or isinstance(field.value, str)
    return by_shape(field.shape) if fits and not is_plain else FieldKind.SCALAR


def _grid_kind(field: RowField, row: RowSubject) -> FieldKind | Doubt:
    rank = grid_rank(field.alias)
    if named.stems(field.alias) & _DIRECTIONS:
        return unturnable("a direction at each place")
    if rank == OF_A_MASK or getattr(field.medium, "mode", "") in ("P", "1"):
        return FieldKind.MASK
    is_real = field.numbers is not None and sort_of(field.array) != "i"
    if row.on_grid or rank is not None or is_real or field is row.grid:
        return FieldKind.IMAGE if row.size == 2 else FieldKind.VOLUME
    return IMAGE_OR_MASK


def _covers_grid(field: RowField, row: RowSubject) -> bool:
    shape = field.shape
    if len(shape) < row.size:
        return bool(shape) and row.grid is not None and shape == row.grid.shape
    if grid_rank(field.alias) is not None and row.is_grid(field):
        return True
    first = first_axis(shape, row.size, row.sides)
    is_drawing = named.names_a_drawing(field.alias) and min(shape) <= MOST_CHANNELS
    fits = shape[first : first + row.size] == row.sides
    return fits and not (is_drawing and len(shape) == row.size)


def _is_size(field: RowField, row: RowSubject) -> bool:
    """The spacing of its voxels, or its own width and height."""
    key = names.key(field.alias)
    if field.shape != (row.size,):
        return False
    if field.alias == SIZE_ALIAS or key in _SHAPES:
        return sorted(as_numpy(field.array).tolist()) == sorted(row.sides)
    return key in _SPACINGS


def _is_drawing(field: RowField) -> bool:
    name, value, stems = field.alias, field.value, named.stems(field.alias)
    if name.endswith("segmentation.counts") or "rle" in stems:
        return True
    if not field.numbers and not (is_sequence(value) and not isinstance(value[0], str)):
        return False
    if not field.shape and field.numbers:
        is_plain = stems & {"num", "count", "id", "n", "has"} or names.key(name) in _ALSO_PLAIN
        return named.names_a_drawing(name) and not is_plain
    is_outline = grid_rank(name) == OF_A_MASK and (len(field.shape) != 1 or "segmentation" in stems)
    return named.names_a_drawing(name) or (is_outline and "label" not in stems)
