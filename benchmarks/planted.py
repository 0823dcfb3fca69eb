"""Real rows whose right answer is known, because their poses were changed on purpose.

python -m benchmarks.planted [--seeds 5] [--data FOLDER]
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from symaudit.symmetry.audits.advice import advise
from symaudit.symmetry.audits.diagnosis.search import run_diagnosis
from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.audits.task import run_task
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.options import Options
from symaudit.symmetry.sample import Sample
from symaudit.tasks.loading import DataOptions, load, resolve

from .rows import DEFAULT_FOLDER, read

ROWS = 10_000


def summarize(name: str, samples: list[Sample]) -> None:
    found, tasks = [], []
    for seed, sample in enumerate(samples):
        found.append(run_global(sample, Options(seed=seed)))
        tasks += [run_task(sample, label, Options(seed=seed)) for label in sample.labels]
    verdicts = dict(Counter(result.verdict for result in (*found, *tasks)))
    t = f", t = {np.mean([task.t for task in tasks]):.3f}" if tasks else ""
    print(f"{name}: m = {np.mean([each.m for each in found]):.3f}{t}, {verdicts}", flush=True)


def crystals(source: Path) -> tuple[Clouds, np.ndarray | None]:
    """Periodic rows and their units, which `rows.read` does not know."""
    (target,) = resolve(str(source), DataOptions())
    sample = load(target, DataOptions()).sample
    return Clouds(**vars(sample.data)), sample.units


def without_bias(folder: Path, seeds: range) -> None:
    for name in ("qm9", "qm7b_dipole", "modelnet10", "mnist"):
        turned = [read(folder, name, ROWS, seed).turned(seed).sample() for seed in seeds]
        summarize(f"{name}, turned", turned)

    slabs, units = crystals(folder / "ocp_nrr_slabs")
    samples = []
    for seed in seeds:
        g = Rotation.random(len(slabs), seed).as_matrix()
        positions = np.einsum("pij,pj->pi", g.repeat(slabs.sizes, 0), slabs.positions)
        samples.append(
            Sample(replace(slabs, positions=positions, cell=slabs.cell @ g.mT), (), units)
        )
    summarize("ocp_nrr_slabs, turned", samples)

    text, units = crystals(folder / "mp20")
    owner, samples = np.arange(len(text)).repeat(text.sizes), []
    for seed in seeds:
        order = np.lexsort((np.random.default_rng(seed).random(len(owner)), owner))
        shuffled = replace(text, positions=text.positions[order], species=text.species[order])
        samples.append(Sample(shuffled, (), units))
    summarize("mp20, shuffled", samples)


def partly_turned(folder: Path, seeds: range) -> None:
    aspirin = read(folder, "aspirin")
    cases = ((0.25, "standard"), (0.5, "standard"), (0.75, "standard"), (0.75, "thorough"))
    for share, effort in cases:
        found = [
            run_global(
                aspirin.partly_turned(share, seed).sample(), Options(seed=seed, effort=effort)
            ).m
            for seed in seeds
        ]
        spread = f"{np.mean(found):.3f}, from {min(found):.3f} to {max(found):.3f}"
        print(f"aspirin, {share:.0%} turned, {effort}: m = {spread}", flush=True)


def pose_decides_label(folder: Path) -> None:
    aspirin, qm9 = read(folder, "aspirin"), read(folder, "qm9", ROWS)
    for name, rows in (
        ("aspirin, class by pose, 50%", aspirin.swiss_roll(0.5, seed=0)),
        ("aspirin, class by pose, 10%", aspirin.swiss_roll(0.1, seed=0)),
        ("qm9, turned, class by first bond", qm9.turned(seed=0).labelled_by_first_bond()),
    ):
        sample = rows.sample()
        found, task = run_global(sample, Options()), run_task(sample, sample.labels[0], Options())
        advice = advise(found, [task]).same_poses
        print(f"{name}: m = {found.m:.3f}, t = {task.t:.2f}, {task.verdict}, {advice}", flush=True)


def symmetry_left(folder: Path) -> None:
    aspirin, mnist = read(folder, "aspirin"), read(folder, "mnist")
    rng = np.random.default_rng(0)
    for name, rows in (
        ("aspirin spun about y", aspirin.spun([0, 1, 0], seed=0)),
        ("aspirin spun about (1, 2, 2) / 3", aspirin.spun([1, 2, 2], seed=0)),
        ("mnist, half flipped", mnist.changed(lambda image: image[:, :: rng.choice([1, -1])])),
    ):
        found = run_diagnosis(rows.sample(), Options())
        print(
            f"{name}: {found.text} Preserved {found.preserved}, broken {found.broken}", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    arguments = parser.parse_args()
    symmetry_left(arguments.data)
    pose_decides_label(arguments.data)
    partly_turned(arguments.data, range(arguments.seeds))
    without_bias(arguments.data, range(arguments.seeds))


if __name__ == "__main__":
    main()
