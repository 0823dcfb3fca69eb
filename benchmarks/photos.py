"""The figures on photos. They need the extra `pretrained`, and download its models.

    python -m benchmarks.photos scores [--scorer pretrained] [--seeds 5] [--data FOLDER]
    python -m benchmarks.photos models

`scores` gives m for each set as stored, and the verdicts once it is turned and saved as JPEG.
`models` compares frozen models on the garments that `scores` does not use.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from symaudit.symmetry.audits.global_ import global_experiment, run_global
from symaudit.symmetry.audits.local import run_local
from symaudit.symmetry.audits.measures.accuracy import measure
from symaudit.symmetry.kinds.images.data import Images
from symaudit.symmetry.kinds.images.sides import sides_for
from symaudit.symmetry.learning.learner import FrozenModel
from symaudit.symmetry.learning.progress import silent
from symaudit.symmetry.options import Options
from symaudit.symmetry.sample import Sample
from symaudit.symmetry.stats.seeds import Seed
from symaudit.tasks.measuring.pretrained import MODEL, embed, frozen_model

from .habits.pixels import jpeg
from .rows import DEFAULT_FOLDER, PHOTOS

SCORED = PHOTOS | {"clothing": "wild/clothing/train/*/*.jpg"}
OTHER_GARMENTS = "wild/clothing/[tv][ea]*/*/*.jpg"
CANDIDATES = {MODEL: (56, 84, 112), "microsoft/resnet-18": (96, 128), "microsoft/resnet-50": (96,)}


def photos(folder: Path, pattern: str) -> Iterator[NDArray[Any]]:
    for file in sorted(folder.glob(pattern)):
        with Image.open(file) as image:
            yield np.asarray(ImageOps.exif_transpose(image).convert("RGB"))


def spread_of_m(sample: Sample, options: Options, seeds: int) -> str:
    """The seeds draw other splits and weights for the same features."""
    experiment = global_experiment(sample, options)
    found = [measure(experiment, Seed(seed), silent).m for seed in range(seeds)]
    return f"m = {np.mean(found):.3f} ({min(found):.3f} to {max(found):.3f})"


def scores(folder: Path, scorer: str, seeds: int) -> None:
    options, sides = Options(scorer=scorer, model=frozen_model(scorer)), sides_for(scorer)
    rng = np.random.default_rng(0)
    for name, pattern in SCORED.items():
        stored = Sample(Images.from_rows(photos(folder, pattern), sides))
        print(f"{name}, side {stored.data.side}: {spread_of_m(stored, options, seeds)}", end="; ")
        saved = (jpeg(np.rot90(photo, rng.integers(4)), 75) for photo in photos(folder, pattern))
        turned = Sample(Images.from_rows(saved, sides))
        whole = run_global(turned, options)
        local = [scale.verdict for scale in run_local(turned, replace(options, scorer="default"))]
        print(f"turned: m = {whole.m:.3f}, {whole.verdict}; patches {local}", flush=True)


def convolutional(name: str) -> FrozenModel:
    from transformers import AutoModel

    network = AutoModel.from_pretrained(name, use_safetensors=True).eval()

    @torch.no_grad()
    def features(batches: Iterator[Tensor], count: int) -> Tensor:
        maps = (network(images).last_hidden_state for images in batches)
        return torch.cat([adaptive_avg_pool2d(each, 2).flatten(2).mT for each in maps])

    return features


def models(folder: Path, seeds: int) -> None:
    embed(iter([torch.zeros(1, 3, 56, 56)]), 1)  # loading is not timed
    for name, sides in CANDIDATES.items():
        model = embed if name == MODEL else convolutional(name)
        options = Options(scorer="pretrained", model=model, device="cpu")
        for side in sides:
            sample = Sample(Images.from_rows(photos(folder, OTHER_GARMENTS), sides_for(side=side)))
            start = time.process_time()
            global_experiment(sample, options)
            each = 1000 * (time.process_time() - start) / (4 * len(sample))
            found = spread_of_m(sample, options, seeds)
            print(f"{name}, side {side}: {found}, {each:.0f} CPU ms an image", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("scores", "models"))
    parser.add_argument("--scorer", choices=("default", "pretrained"), default="default")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    arguments = parser.parse_args()
    if arguments.what == "models":
        models(arguments.data, arguments.seeds)
    else:
        scores(arguments.data, arguments.scorer, arguments.seeds)


if __name__ == "__main__":
    main()
