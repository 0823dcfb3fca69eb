"""Real rows whose right answer is known, because their poses were changed on purpose.

python -m benchmarks.planted [--seeds 5] [--data FOLDER] [--only PART ...]
"""

import argparse
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from symaudit.symmetry.audits.advice import advise
from symaudit.symmetry.audits.diagnosis.search import run_diagnosis
from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.audits.task import run_task
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.options import Options
from symaudit.symmetry.results import TaskResult
from symaudit.symmetry.sample import Sample
from symaudit.tasks.loading import DataOptions, load, resolve

from .rows import DEFAULT_FOLDER, SETS, Rows, read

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


def by_height(rows: Rows) -> Rows:
    """Labelled by the extent along z, or by the count of an image's lines that hold any ink."""
    heights = [row.any(1).sum() if rows.images else np.ptp(row[:, 2]) for row in rows.data]
    return replace(rows, label=np.array(heights, float), kind="scalar")


def at_two_heights(rows: Rows, seed: int) -> Rows:
    """Each row at z = 20 or z = -20, which is its class."""
    above = np.random.default_rng([seed, 5]).integers(2, size=len(rows))
    data = [row + np.array([0, 0, 40 * up - 20]) for row, up in zip(rows.data, above, strict=True)]
    return replace(rows, data=data, label=above, kind="class")


def trajectories(rows: Rows, count: int, seed: int) -> tuple[Rows, np.ndarray]:
    """The rows in sets that each have their own pose and range of energies, and each row's set."""
    runs = np.arange(len(rows)) % count
    energies = 5 * runs + np.random.default_rng([seed, 6]).normal(size=len(rows))
    return replace(rows, label=energies, kind="scalar").turned(seed, runs), runs


def outcome(task: TaskResult) -> str:
    flags = [name for name in ("changed_by_turning", "pose_identifies_source") if vars(task)[name]]
    return ", ".join([task.verdict, task.advice, *flags])


def show_task(name: str, sample: Sample, origin: str = "centroid") -> None:
    task = run_task(sample, sample.labels[0], Options(origin=origin))
    whole = f"{task.whole_row.t:.2f}" if task.whole_row else "undefined"
    print(f"{name}: t = {task.t:.2f}, whole row {whole}, {outcome(task)}", flush=True)


def labels_that_turn(folder: Path) -> None:
    import pyarrow.parquet

    qm9, furniture = read(folder, "qm9", ROWS), read(folder, "modelnet10")
    for name, rows in (("qm9", qm9), ("modelnet10", furniture), ("mnist", read(folder, "mnist"))):
        show_task(f"{name}, turned, height", by_height(rows.turned(seed=0)).sample())
        show_task(f"{name}, height", by_height(rows).sample())
    placed = at_two_heights(qm9.turned(seed=0), seed=0)
    show_task("qm9, turned, class by z = 20 or -20", placed.sample(), origin="stored")
    for share in (0.5, 0.1):
        upright = furniture.swiss_roll(share, seed=0)
        show_task(f"modelnet10, turned, {share:.0%} upright", upright.sample())
    show_task("modelnet10, classes", furniture.sample())
    table = pyarrow.parquet.read_table(folder / SETS["qm9"][0])
    for column in ("cv", "mu", "gap"):
        labelled = replace(read(folder, "qm9"), label=table[column].to_numpy())
        show_task(f"qm9, {column}", labelled.some(ROWS).sample())
    dipoles = read(folder, "qm7b_dipole")
    show_task("qm7b_dipole", dipoles.sample())
    show_task("qm7b_dipole, dipole on z", dipoles.dipole_on_z().sample())


def few_rows(folder: Path, seeds: range) -> None:
    """At quick effort: upright is never ruled out, and an invariant label mostly is."""

    def count(name: str, samples: list[Rows]) -> None:
        found = Counter(
            str(run_task(sample, sample.labels[0], Options(seed=seed, effort="quick")).verdict)
            for seed, sample in enumerate(map(Rows.sample, samples))
        )
        print(f"{name}: {dict(found)}", flush=True)

    for size, share in product((200, 400, 1100), (0.5, 0.1)):
        samples = [read(folder, "modelnet10", size, seed).swiss_roll(share, seed) for seed in seeds]
        count(f"{size} of modelnet10, turned, {share:.0%} upright", samples)
    for name in SETS:
        count(f"1100 of {name}, turned", [read(folder, name, 1100, n).turned(n) for n in seeds])


def shortcuts(folder: Path) -> None:
    rows, runs = trajectories(read(folder, "aspirin"), 3, seed=0)
    show_task("aspirin as three trajectories, energy", rows.sample())
    show_task("aspirin as three stated trajectories, energy", rows.sample(runs))
    show_task("aspirin as three stated trajectories, height", by_height(rows).sample(runs))
    rows, labs = trajectories(read(folder, "qm9", ROWS), 3, seed=0)
    show_task("qm9 from three stated labs, energy", replace(rows.sample(), sources=labs))


def main() -> None:
    parts = {
        "symmetry-left": lambda folder, seeds: symmetry_left(folder),
        "pose-decides-label": lambda folder, seeds: pose_decides_label(folder),
        "labels-that-turn": lambda folder, seeds: labels_that_turn(folder),
        "few-rows": few_rows,
        "shortcuts": lambda folder, seeds: shortcuts(folder),
        "partly-turned": partly_turned,
        "without-bias": without_bias,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for part in arguments.only:
        parts[part](arguments.data, range(arguments.seeds))


if __name__ == "__main__":
    main()
