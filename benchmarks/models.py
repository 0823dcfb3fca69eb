"""The figures of docs/benchmarks.md#models.

    python -m benchmarks.models verdicts [--seeds 5] [--rows 24] [--data FOLDER]
    python -m benchmarks.models field
    python -m benchmarks.models potential [--rows 24]       # needs chgnet
    python -m benchmarks.models classifier --rows 100    # needs the extra `pretrained`

`verdicts` runs models whose symmetry is known on real rows. `field` finds the weakest uniform field
that is seen in EMT's forces. The other two run a published model through the command line.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from ase import Atoms
from ase.calculators.emt import EMT, parameters
from ase.data import atomic_numbers

from symaudit.symmetry import model_test
from symaudit.tasks.loading import DataOptions, resolve
from symaudit.tasks.loading.as_stored import load_as_stored
from symaudit.tasks.models.classifier import ImageClassifier

from . import small_models as small
from .rows import DEFAULT_FOLDER

STRUCTURES = ("qm9", "qm7b_dipole", "rmd17", "ocp_nrr_slabs", "mp20")
CLASSIFIER = "microsoft/resnet-50"
# The ImageNet classes, by their first names, that count as each garment. A language model chose
# them from the names alone. ImageNet has nothing for the folders longsleeve and shirt.
GARMENTS = {
    "dress": ("gown", "kimono", "abaya"),
    "hat": ("cowboy hat", "sombrero", "bonnet", "bathing cap", "shower cap", "mortarboard"),
    "outwear": ("trench coat", "fur coat", "suit", "lab coat", "cardigan", "poncho", "cloak"),
    "pants": ("jean", "pajama"),
    "shoes": ("running shoe", "Loafer", "sandal", "clog", "cowboy boot"),
    "shorts": ("swimming trunks",),
    "skirt": ("miniskirt", "overskirt", "hoopskirt", "sarong"),
    "t-shirt": ("jersey",),
}
Case = tuple[str, str, Any, list[small.Row], dict[str, Any]]


def stored_rows(folder: Path, name: str, count: int, seed: int) -> list[small.Row]:
    options = DataOptions(rows=count, seed=seed, config="aspirin" if name == "rmd17" else None)
    [target] = resolve(str(folder / name), options)
    return list(load_as_stored(target, options, lambda _: None).sample.data)  # type: ignore[call-overload]


def for_emt(rows: list[small.Row]) -> list[small.Row]:
    """With copper for each element that EMT does not know."""
    known = [atomic_numbers[symbol] for symbol in parameters]
    return [r | {"species": np.where(np.isin(r["species"], known), r["species"], 29)} for r in rows]


def field_of(rows: list[small.Row], share: float) -> small.FieldEMT:
    """That share of the root mean square of the forces' components, along z."""
    atoms = (
        Atoms(r["species"], r["positions"], cell=r["cell"], pbc=r.get("pbc"), calculator=EMT())
        for r in rows
    )
    forces = np.concatenate([each.get_forces() for each in atoms])
    return small.FieldEMT(np.array([0, 0, share * np.mean(forces**2) ** 0.5]))


def cases(folder: Path, count: int, seed: int) -> Iterator[Case]:
    single, double = small.e3nn_potential(seed), small.e3nn_potential(seed, torch.float64)
    offset, mlp = small.e3nn_potential(seed, offset=-17_000), small.coordinate_mlp(seed)
    neighbours = small.nearest_neighbours(seed)
    for name in STRUCTURES:
        rows = [r for r in stored_rows(folder, name, count, seed) if len(r["positions"]) > 1]
        far = [row | {"positions": row["positions"] + 1000} for row in rows]
        metals = for_emt(rows)
        field = field_of(metals, 0.01)
        spread = float(np.std(mlp(rows)))
        yield name, "EMT", EMT(), metals, {}
        yield name, "e3nn, float32", single, rows, {}
        yield name, "e3nn, float32, o3", single, rows, {"group": "o3"}
        yield name, "e3nn, cast to float64", double, rows, {}
        yield name, "e3nn, float32, energy offset of 17,000", offset, rows, {}
        yield name, "e3nn, float32, 1,000 from the origin", single, far, {}
        yield name, "three nearest neighbours", neighbours, rows, {}
        yield name, "the same, with noise", small.with_noise(neighbours, 1, seed), rows, {}
        yield name, "MLP on coordinates", mlp, rows, {}
        yield (
            name,
            "the same, with noise of a third",
            small.with_noise(mlp, spread / 3, seed),
            rows,
            {},
        )
        yield name, "EMT with a field of 1%", field, metals, {}
    digits = stored_rows(folder, "mnist", 4 * count, seed)
    for group in ("c4", "so2"):
        for label, model in {
            "CNN": small.cnn(seed),
            "CNN with turned filters": small.cnn(seed, turns=4),
            "means of rings": small.each(small.ring_means),
            "strength of edges": small.each(small.edge_strength),
            "mean of the pixels": small.each(lambda row: row["image"].mean()),
        }.items():
            yield "mnist", f"{label}, {group}", model, digits, {"group": group}


def verdicts(folder: Path, count: int, seeds: int) -> None:
    found, ratios = defaultdict(list), defaultdict(list)
    # The thresholds were chosen on the rows and models of seed 0.
    for seed in range(1, seeds + 1):
        for name, label, model, rows, options in cases(folder, count, seed):
            result = model_test(model, rows, seed=seed, **options)
            found[label].append((result.verdict, name))
            ratios[label].append(result.error / (max(result.noise, result.rounding) or 1))
    for label, results in found.items():
        tally = Counter(verdict for verdict, _ in results).most_common()
        odd = [name for verdict, name in results if verdict != tally[0][0]]
        told = ", ".join(f"{times} {verdict}" for verdict, times in tally)
        span = f"{min(ratios[label]):.2g} to {max(ratios[label]):.2g}"
        print(f"{label:40} {told}; error over floor {span}", *odd)


def weakest_field(folder: Path, count: int, seeds: int) -> None:
    for name in STRUCTURES:
        samples = [for_emt(stored_rows(folder, name, count, seed)) for seed in range(seeds)]
        seen = {
            f"{share:g}": sum(
                model_test(field_of(rows, share), rows, seed=seed).verdict == "pose-dependent"
                for seed, rows in enumerate(samples)
            )
            for share in (1e-3, 1e-4, 1e-5, 1e-6)
        }
        print(f"{name:14} seen in so many of {seeds} tests: {seen}", flush=True)


def garments() -> Callable[[Sequence[small.Row]], list[dict[str, float]]]:
    """Logits of the classifier's probabilities, summed for each garment."""
    classifier, _ = ImageClassifier.from_hub(CLASSIFIER, None, None)
    names = [name.split(",")[0] for name in classifier.classes]
    places = [[names.index(name) for name in members] for members in GARMENTS.values()]

    def model(rows: Sequence[small.Row]) -> list[dict[str, float]]:
        sums = ([float(row[each].logsumexp(0)) for each in places] for row in classifier(rows))
        return [dict(zip(GARMENTS, logits, strict=True)) for logits in sums]

    return model


def symaudit(arguments: list[str]) -> None:
    subprocess.run([Path(sys.executable).with_name("symaudit"), *arguments], check=True)


def potential(folder: Path, count: int) -> None:
    model = ["--model", "chgnet.model.dynamics:CHGNetCalculator", "--rows", str(count)]
    symaudit(["model", str(folder / "ocp_nrr_slabs"), *model, "--label", "forces"])
    symaudit(["model", str(folder / "mp20"), *model])


def classifier(folder: Path, count: int) -> None:
    photos = folder / "wild" / "clothing" / "test"
    symaudit(["model", str(photos), "--model", CLASSIFIER, "--rows", str(count)])
    with TemporaryDirectory() as known:
        for name in GARMENTS:
            shutil.copytree(photos / name, Path(known, name))
        summed = ["--model", "benchmarks.models:garments", "--rows", str(count)]
        for group in ("c4", "flip"):
            symaudit(["model", known, *summed, "--group", group])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["verdicts", "field", "potential", "classifier"])
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--rows", type=int, default=24)
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    started = time.time()
    if given.what in ("verdicts", "field"):
        measure = verdicts if given.what == "verdicts" else weakest_field
        measure(given.data, given.rows, given.seeds)
    else:
        (potential if given.what == "potential" else classifier)(given.data, given.rows)
    print(f"{time.time() - started:.0f} s, {sum(os.times()[:4]):.0f} s of CPU")


if __name__ == "__main__":
    main()
