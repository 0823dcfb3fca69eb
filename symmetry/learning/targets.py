"""A label as something to predict: how it turns with its row, and how a guess is scored."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..sample import Label, Sample
from ..stats.seeds import Seed

MAX_CLASSES = 100
# More than there are quarters, so that a class can be in every quarter.
MIN_CLASS_ROWS = 5
_ATOM_SLOTS = 4
# The ranks of so few values are mostly ties, so each value is predicted as a class.
_FEW_VALUES, _MAX_COLUMNS = 10, 32
# Values beyond these quantiles are pulled in: one wild row must not hide all the others.
_TAIL = 0.002
# The customary marks for "missing": 999 and its like, and 1e20 (in float32 too) or more.
_NINES, _HUGE = [10**digits - 1 for digits in range(3, 10)], 9.9e19
# A label that is itself huge, such as a density of carriers, does not leave such a gap below.
_HUGE_GAP = 1e6


@dataclass(frozen=True)
class LabelTarget:
    """values: (rows, slots, components). weights: (rows, slots), 0 where the label is missing.

    A per-atom label has a slot for each common species; any other has one. Class weights balance
    the classes. Weights average 1 over the rows. `values` are in multiples of `scale`.
    """

    kind: str
    values: Tensor
    weights: Tensor
    scale: float = 1.0

    @property
    def sign(self) -> int:
        """An accuracy is better when higher, and an error when lower."""
        return 1 if self.kind == "class" else -1

    def posed(self, elements: Tensor) -> Tensor:
        """(rows, poses, slots, components): the label of each transformed row."""
        if self.kind in ("class", "scalar") or not elements.is_floating_point():
            return self.values[:, None].expand(-1, elements.shape[1], -1, -1)
        if self.kind == "tensor":
            matrices = self.values.unflatten(2, elements.shape[2:])
            return (elements @ matrices @ elements.mT).flatten(2)[:, :, None]
        turned = torch.einsum("rsj,rpij->rpsi", self.values, elements)
        if self.kind == "pseudovector":
            return turned * torch.linalg.det(elements).sign()[..., None, None]
        return turned

    def scores(self, guesses: Tensor, truth: Tensor) -> Tensor:
        """(rows, poses) whose mean over rows is the balanced accuracy or mean absolute error."""
        if self.kind == "class":
            each = truth.gather(3, guesses.argmax(3, keepdim=True))[..., 0]
        else:
            each = (guesses - truth).abs().mean(3)
        return (each * self.weights[:, None]).sum(2)


def make_target(
    sample: Sample, label: Label, device: torch.device, seed: Seed
) -> LabelTarget | str:
    """The target, or the reason why t is undefined."""
    if label.kind == "class":
        return class_target(label.values, device)
    values = label.values.reshape(len(label.values), 1, -1)
    if label.kind == "atom-vector":
        values = _one_atom_per_species(*sample.data.atoms(), label.values, seed)
    known = np.isfinite(values).all(2)
    if known.any(1).sum() < 2 * MIN_CLASS_ROWS:
        return "the label is missing in nearly all rows"
    seen = values[known]
    # Values that agree to 12 digits differ only by float64 rounding.
    if np.ptp(seen, axis=0).max() <= 1e-12 * np.abs(seen).max():
        return "the label is constant"
    if label.kind == "scalar":
        values = values - np.median(seen, 0)
    values = _without_tails(np.where(known[..., None], values, 0), known)
    weights = known * len(known) / known.sum()
    # A power of two changes no digit, and brings a label in any unit within float32's range.
    scale = float(2.0 ** np.frexp(np.abs(values).max())[1])
    scaled, shares = (torch.as_tensor(part, device=device) for part in (values / scale, weights))
    return LabelTarget(label.kind, scaled.float(), shares.float(), scale)


def without_fill_values(label: Label) -> Label:
    """The label, missing where it holds a mark such as -9999 or 9.97e36 in place of a value."""
    if label.kind != "class":
        columns = label.values.reshape(len(label.values), -1).T
        filled = np.stack([_filled(column) for column in columns], 1).reshape(label.values.shape)
        return replace(label, values=np.where(filled, np.nan, label.values))
    try:
        filled = _filled(np.array(label.classes, float))
    except ValueError:
        return label
    dropped = np.isin(label.values, np.flatnonzero(filled))
    return replace(label, values=np.where(dropped, -1, label.values))


def _filled(column: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Values that look like a mark, and lie too far from the others to be one of them."""
    size = np.abs(column)
    nines, huge = np.isin(np.floor(size), _NINES), size >= _HUGE
    others = column[np.isfinite(column) & ~nines & ~huge]
    if not len(others):
        return np.zeros(len(column), bool)
    low, high = others.min(), others.max()
    outside = (column < low - (high - low)) | (column > high + (high - low))
    return (nines & outside) | (huge & (size / _HUGE_GAP > max(-low, high)))


def other_readings(label: Label) -> list[Label] | None:
    """The label in forms that heavy tails, rare values or one large column cannot drown.

    None if it has too many columns to look at each.
    """
    if label.kind == "class":
        return []
    flat = label.values.reshape(len(label.values), -1)
    if label.kind != "scalar":
        norms = np.linalg.norm(flat, axis=1, keepdims=True).clip(min=1e-300)
        return [replace(label, values=(flat / norms).reshape(label.values.shape))]
    if flat.shape[1] > _MAX_COLUMNS:
        return None
    return [_ranks_or_classes(label.name, column) for column in flat.T]


def _ranks_or_classes(name: str, column: NDArray[np.float64]) -> Label:
    known = np.isfinite(column)
    values, codes, counts = np.unique(column[known], return_inverse=True, return_counts=True)
    repeated = (values % 1 == 0).all() and MIN_CLASS_ROWS * len(values) <= len(codes)
    if len(values) > _FEW_VALUES and not repeated:
        if 2 * counts.max() <= len(codes):
            ranks = np.full(len(column), np.nan)
            ranks[known] = (counts.cumsum() - (counts - 1) / 2)[codes]
            return Label(name, "scalar", ranks)
        codes = 1 + np.sign(codes - counts.argmax())
    classes = np.full(len(column), -1)
    classes[known] = codes
    return Label(name, "class", classes)


def class_target(codes: NDArray[np.int64], device: torch.device) -> LabelTarget | str:
    counts = np.bincount(codes[codes >= 0], minlength=1)
    kept = np.argsort(-counts, kind="stable")[:MAX_CLASSES]
    kept = kept[counts[kept] >= MIN_CLASS_ROWS]
    if len(kept) < 2:
        if np.count_nonzero(counts) == 1:
            return "the label is constant"
        return f"fewer than two classes have {MIN_CLASS_ROWS} rows"
    members = torch.as_tensor(codes[:, None] == kept, device=device).float()
    weights = (members / members.mean(0)).mean(1, keepdim=True)
    return LabelTarget("class", members[:, None], weights)


def _without_tails(values: NDArray[np.float64], known: NDArray[np.bool_]) -> NDArray[np.float64]:
    norms = np.linalg.norm(values, axis=2, keepdims=True)
    limit = np.quantile(norms[known & (norms[..., 0] > 0)], 1 - _TAIL, method="lower")
    return values * (limit / np.maximum(norms, limit))


def _one_atom_per_species(
    sizes: NDArray[np.int64],
    species: NDArray[np.int64] | None,
    vectors: NDArray[np.float64],
    seed: Seed,
) -> NDArray[np.float64]:
    """(rows, slots, 3): the vector of one random atom of each common species, and of the rest."""
    rng = seed.numpy()
    if species is None:
        slots = rng.integers(_ATOM_SLOTS, size=len(vectors))
    else:
        ranks = np.argsort(np.argsort(-np.bincount(species), kind="stable"))
        slots = np.minimum(ranks[species], _ATOM_SLOTS - 1)
    cells = np.repeat(np.arange(len(sizes)), sizes) * _ATOM_SLOTS + slots
    shuffled = rng.permutation(len(vectors))
    filled, first = np.unique(cells[shuffled], return_index=True)
    chosen = np.full((len(sizes) * _ATOM_SLOTS, vectors.shape[1]), np.nan)
    chosen[filled] = vectors[shuffled[first]]
    return chosen.reshape(len(sizes), _ATOM_SLOTS, -1)


def turned(kind: str, values: Tensor, elements: Tensor) -> Tensor:
    """(n, components) values of a label, each under its own element."""
    target = LabelTarget(kind, values[:, None], values.new_ones(len(values), 1))
    return target.posed(elements[:, None])[:, 0, 0]
