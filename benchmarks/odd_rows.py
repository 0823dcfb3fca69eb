"""Are rows that were turned on purpose listed as odd, and does their turn bring them back?

    python -m benchmarks.odd_rows SET... [--turned HOW...] [--share 0.02] [--seeds 3] [--scorer S]

A set is a name in benchmarks/rows.py, or a folder of JPEG photos such as wild/clothing/train.
`uniform` turns a cloud by any angle, `axes` by one of the 23 turns of a cube, and `one` always by
the same quarter turn. Images get quarter turns. `none` turns nothing. A seed chooses the rows and
their turns; the audit keeps its default seed.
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
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.audits.odd.search import find_odd_rows
from symaudit.symmetry.kinds.images.data import Images
from symaudit.symmetry.kinds.images.sides import sides_for
from symaudit.symmetry.learning.learner import FrozenModel
from symaudit.symmetry.options import Options
from symaudit.symmetry.sample import Sample
from symaudit.tasks.measuring.pretrained import frozen_model

from .rows import DEFAULT_FOLDER, Rows, read

Matrices = NDArray[np.float64]
_QUARTER = np.array([[0.0, -1.0], [1.0, 0.0]])
# Two samples of one surface are as far apart as each is from itself, give or take a quarter.
_SAME_SHAPE = 1.25


def planted(rows: Rows, how: str, share: float, seed: int) -> tuple[Rows, Matrices]:
    """The rows with a `share` of them turned, and the matrix of each."""
    rng, count = np.random.default_rng([seed, 6]), len(rows)
    moved = rng.permutation(count) < round(share * count) * (how != "none")
    if rows.images:
        quarters = moved * (1 if how == "one" else rng.integers(1, 4, count))
        matrices = np.stack([np.linalg.matrix_power(_QUARTER, number) for number in quarters])
        return replace(rows, data=list(map(np.rot90, rows.data, quarters))), matrices
    cube = Rotation.create_group("O")
    turns = cube[cube.magnitude() > 0.1].as_matrix().round()[rng.integers(23, size=count)]
    if how == "uniform":
        turns = Rotation.random(count, rng).as_matrix()
    elif how == "one":
        turns = Rotation.from_euler("x", 90, degrees=True).as_matrix().round()
    matrices = np.where(moved[:, None, None], turns, np.eye(3))
    return rows.rotated(matrices), matrices


def photos(folder: Path) -> Rows:
    """At their stored size, which decides how much noise the default scorer gets."""
    from PIL import Image

    data = [np.asarray(Image.open(file).convert("RGB")) for file in sorted(folder.rglob("*.jpg"))]
    return Rows(data, None, np.zeros(len(data)), "scalar", images=True)


def remembering(model: FrozenModel) -> FrozenModel:
    """Most images are the same under every seed, and need pass through the model only once."""
    known: dict[bytes, torch.Tensor] = {}

    def features(batches: Iterator[torch.Tensor], count: int) -> torch.Tensor:
        images = torch.cat(list(batches))
        keys = [(4 * image[:, ::9, ::9]).round().char().numpy().tobytes() for image in images]
        if new := [number for number, key in enumerate(keys) if key not in known]:
            found = model(iter(images[new].split(16)), len(new))
            known.update(zip((keys[number] for number in new), found, strict=True))
        return torch.stack([known[key] for key in keys])

    return features


def looks_the_same(points: NDArray[Any], turn: Matrices) -> bool:
    """Whether half of a cloud, once turned, lies as near to the other half as it did before."""
    points = points - (points.max(0) + points.min(0)) / 2
    half, tree = points[::2], KDTree(points[1::2])
    return bool(tree.query(half @ turn.T)[0].mean() < _SAME_SHAPE * tree.query(half)[0].mean())


def figures(rows: Rows, how: str, share: float, seed: int, options: Options) -> dict[str, float]:
    turned, matrices = planted(rows, how, share, seed)
    sides = sides_for(options.scorer)
    sample = Sample(Images.from_rows(turned.data, sides) if rows.images else turned.sample().data)
    overall = run_global(sample, options)
    started = time.process_time()
    is_strong = overall.verdict == "strong"
    listed = find_odd_rows(sample, options, range(len(rows))).listed if is_strong else []
    seconds = time.process_time() - started
    moved = {row for row, turn in enumerate(matrices) if not np.allclose(turn, np.eye(len(turn)))}
    hits = [odd for odd in listed if odd.row in moved]
    missed = moved - {odd.row for odd in hits}
    same = 0 if rows.images else sum(looks_the_same(rows.data[n], matrices[n]) for n in missed)
    # The last axis is up, in images and in furniture.
    tilts = [np.degrees(np.arccos(min(1, (odd.turn @ matrices[odd.row])[-1, -1]))) for odd in hits]
    return {
        "m": overall.m,
        "turned": len(moved),
        "listed": len(listed),
        "right": len(hits),
        "missed but the same": same,
        "up within 10 degrees": sum(tilt < 10 for tilt in tilts),
        "median tilt": float(np.median(tilts or [0])),
        "CPU seconds": seconds,
    }


def in_words(runs: list[dict[str, float]]) -> str:
    mean = {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
    text = ", ".join(f"{name} {value:.3g}" for name, value in mean.items())
    if not (right := mean["right"]):
        return text
    visible = mean["turned"] - mean["missed but the same"]
    return (
        f"precision {right / mean['listed']:.2f}, recall {right / visible:.2f} "
        f"({right / mean['turned']:.2f} of all); {text}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--turned", nargs="+", default=["uniform", "axes", "one", "none"])
    parser.add_argument("--share", type=float, default=0.02)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--scorer", default="default")
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    arguments = parser.parse_args()
    model = frozen_model(arguments.scorer)
    options = Options(scorer=arguments.scorer, device="cpu", model=model and remembering(model))
    for name in arguments.sets:
        rows = photos(arguments.data / name) if "/" in name else read(arguments.data, name, 10_000)
        for how in arguments.turned:
            runs = []
            for seed in range(1 if how == "none" else arguments.seeds):
                runs.append(figures(rows, how, arguments.share, seed, options))
                print(f"{name}, {how}, seed {seed}: {in_words(runs[-1:])}", flush=True)
            print(f"{name}, {how}, mean: {in_words(runs)}", flush=True)


if __name__ == "__main__":
    main()
