"""The paper's scorer for atom order: a head on frozen DistilBERT, which reads each row as text."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import torch
from ase.geometry import cell_to_cellpar
from torch import Tensor, nn

from ...symmetry.kinds.clouds.elements import SYMBOLS
from ...symmetry.kinds.orders.rows import OrderRows
from ...symmetry.kinds.rows import Rows
from ...symmetry.learning.learner import Learner, Recipe, mlp
from ...symmetry.stats.seeds import Seed
from .hub_models import fetching

MODEL = "distilbert/distilbert-base-uncased"
_RECIPE = Recipe(epochs=30, batch=32, learning_rate=1e-3, min_steps=200, max_scored_draws=3)
_TEXTS_AT_ONCE = 16
_REFERENCE_ROWS = 32
_HEAD_WIDTH = 128


def distilbert_scorer(rows: Rows) -> Learner:
    assert isinstance(rows, OrderRows)
    reader = _Reader(rows)
    # Shuffled rows set the scale of the features, so no stored order can leak into it.
    some = torch.arange(min(_REFERENCE_ROWS, len(rows)), device=rows.device)
    shuffles = rows.group.draw(len(some), Seed("reference").on(rows.device))[:, None]
    spread, mean = torch.std_mean(reader(some, shuffles), (0, 1))

    def encode(index: Tensor, elements: Tensor) -> Tensor:
        return (reader(index, elements) - mean) / (spread + 1e-3)

    return Learner((rows.sizes,), partial(_Classifier, len(mean)), _RECIPE, encode)


class _Classifier(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.layers = mlp(features, _HEAD_WIDTH, 1)

    def forward(self, sizes: Tensor, features: Tensor) -> Tensor:
        return self.layers(features)[..., 0]


class _Reader:
    """Writes rows in the line format of Gruver et al., in any order, and embeds that text."""

    def __init__(self, rows: OrderRows) -> None:
        self.tokenizer, self.model = _load(rows.device)
        self.headers = [""] * len(rows)
        if rows.clouds is not None and rows.clouds.cell is not None:
            self.headers = [_header(cell) for cell in rows.clouds.cell]
        parts = (rows.sizes, rows.atoms.species, rows.atoms.coordinates)
        self.lines = [
            [
                f"{SYMBOLS[number]}\n{x:.2f} {y:.2f} {z:.2f}\n"
                for number, (x, y, z) in zip(numbers[:size], coordinates, strict=False)
            ]
            for size, numbers, coordinates in zip(*(part.tolist() for part in parts), strict=True)
        ]

    def text(self, row: int, places: list[int]) -> str:
        listed = sorted(zip(places, self.lines[row], strict=False))
        return self.headers[row] + "".join(line for _, line in listed)

    @torch.no_grad()
    def __call__(self, index: Tensor, elements: Tensor) -> Tensor:
        """(rows, poses, features): the first token's state and the mean over all tokens."""
        pairs = zip(index.tolist(), elements.tolist(), strict=True)
        texts = [self.text(row, places) for row, poses in pairs for places in poses]
        by_length = torch.tensor([len(text) for text in texts]).argsort(stable=True)
        embedded = []
        for batch in by_length.split(_TEXTS_AT_ONCE):
            tokens = self.tokenizer(
                [texts[number] for number in batch],
                padding=True,
                truncation=True,
                return_tensors="pt",
                return_token_type_ids=False,
            ).to(index.device)
            states, mask = self.model(**tokens).last_hidden_state, tokens["attention_mask"]
            mean = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
            embedded.append(torch.cat([states[:, 0], mean], 1))
        return torch.cat(embedded)[by_length.argsort()].unflatten(0, elements.shape[:2])


def _header(cell: np.ndarray) -> str:
    a, b, c, *angles = cell_to_cellpar(cell)
    return f"{a:.1f} {b:.1f} {c:.1f}\n{' '.join(f'{angle:.0f}' for angle in angles)}\n"


def _load(device: torch.device) -> tuple[Any, Any]:
    with fetching(MODEL, "distilbert"):
        from transformers import AutoTokenizer, DistilBertModel

        model = DistilBertModel.from_pretrained(MODEL, use_safetensors=True)
        tokenizer = AutoTokenizer.from_pretrained(MODEL)
    return tokenizer, model.to(device).eval()
