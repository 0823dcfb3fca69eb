"""What is found in volumes, and how often a bias is made up.

    python -m benchmarks.volumes [--audits 20] [--effort quick] [--data FOLDER] [CASE ...]

It exits with 1 if more than a tenth of the claims about volumes in random poses are false.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from symaudit.symmetry.audits.diagnosis.search import run_diagnosis
from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.audits.local import run_local
from symaudit.symmetry.audits.task import run_task
from symaudit.symmetry.kinds.volumes.data import Volumes
from symaudit.symmetry.options import Options
from symaudit.symmetry.sample import Label, Sample
from symaudit.symmetry.stats.levels import ALPHA

from .rows import DEFAULT_FOLDER

Array = NDArray[Any]
Rng = np.random.Generator
ROWS, ALLOWED_SHARE = 260, 0.1


def turned(volume: Array, rng: Rng, *, mirrored: bool = False) -> Array:
    """In one of the 24 or 48 poses. NumPy moves it, not our groups."""
    order, flips = rng.permutation(3), rng.integers(2, size=3)
    if not mirrored and np.linalg.det(np.eye(3)[order]) * (-1) ** flips.sum() < 0:
        flips[0] ^= 1
    return np.flip(volume.transpose(order), tuple(np.flatnonzero(flips)))


def texture(rng: Rng, shape: tuple[int, ...], grain: Any = 2.0) -> Array:
    """The same in every direction, if the `grain` is one number. Its edges show nothing."""
    margin = int(3 * np.max(grain)) + 1
    field = gaussian_filter(rng.standard_normal(np.add(shape, 2 * margin), np.float32), grain)
    return field[margin:-margin, margin:-margin, margin:-margin] / field.std()


def blob(shape: tuple[int, ...], centre: Any, radii: Any) -> Array:
    places = np.moveaxis(np.indices(shape), 0, 3) - (np.array(shape) - 1) / 2
    return np.exp(-np.square((places - centre) / radii).sum(3))


def organ(rng: Rng, shape: tuple[int, ...] = (12, 12, 12)) -> Array:
    """Three lobes in one pose, which no turn or flip keeps."""
    lobes = np.array([[0.2, 0.1, -0.05], [-0.15, 0.2, 0.1], [0.0, -0.2, 0.22]]) * min(shape)
    lobes = lobes + rng.normal(0, 0.05 * min(shape), (3, 3))
    sizes = np.array([0.25, 0.18, 0.12]) * min(shape) * rng.uniform(0.8, 1.2, 3)
    return sum(map(partial(blob, shape), lobes, sizes)) + 0.05 * rng.normal(size=shape)


def ball(rng: Rng, shape: tuple[int, ...], centre: Any = 0.0) -> Array:
    """A rough one, as a mask."""
    return blob(shape, centre, rng.uniform(5, 9)) * (1 + 0.2 * texture(rng, shape)) > 0.4


@cache
def hippocampus(folder: Path, part: str) -> list[Array]:
    import nibabel

    files = sorted((folder / "wild/hippocampus" / part).iterdir())
    return [np.asarray(nibabel.Nifti1Image.from_filename(file).dataobj) for file in files]


def thick(rng: Rng, *, averaged: bool) -> Array:
    slabs = texture(rng, (40, 40, 48), rng.uniform(1, 4)).reshape(40, 40, 12, 4)
    return slabs.mean(3) if averaged else (slabs[..., 1] + slabs[..., 2]) / 2


def cases(folder: Path) -> dict[str, Callable[[Rng], Volumes]]:
    """Those whose contents favour no pose, by name."""

    def made_up(one: Callable[[Rng], Array], spacing: Any = (1, 1, 1)) -> Callable[[Rng], Volumes]:
        return lambda rng: Volumes.from_rows((one(rng) for _ in range(ROWS)), spacing)

    def real(part: str, spacing: Any = (1, 1, 1)) -> Callable[[Rng], Volumes]:
        return lambda rng: Volumes.from_rows(
            (turned(row, rng, mirrored=True) for row in hippocampus(folder, part)), spacing
        )

    return {
        "scans": real("images"),
        "masks": real("labels"),
        "stale-header": real("images", (1, 1, 3)),
        "oblong": made_up(lambda rng: texture(rng, (24, 33, 40), rng.uniform(0.3, 3))),
        "padded": made_up(
            lambda rng: np.pad(texture(rng, (32, 32, 19)), [(0, 0), (0, 0), (0, 13)])
        ),
        "slabs": made_up(partial(thick, averaged=True), (1, 1, 4)),
        "slices": made_up(partial(thick, averaged=False), (1, 1, 4)),
        "centred": made_up(partial(ball, shape=(24, 25, 30))),
        "every-third": made_up(lambda rng: ball(rng, (36, 36, 36))[..., ::3], (1, 1, 3)),
        "half-voxel": made_up(partial(ball, shape=(24, 24, 24), centre=0.5)),
    }


def lines(
    volumes: Volumes, options: Options, *, diagnose: bool
) -> Iterator[tuple[str, str, float]]:
    """Each line of one audit, with its verdict and p-value. Its label is a row's brightness."""
    brightness = Label.from_rows("brightness", "scalar", volumes.cubes[:, 0].mean((1, 2, 3)))
    sample = Sample(volumes, (brightness,))
    whole = run_global(sample, options)
    yield "global", whole.verdict, whole.p_value
    yield from ((part.part, part.verdict, part.p_value) for part in whole.parts)
    yield from (("local", each.verdict, each.p_value) for each in run_local(sample, options))
    task = run_task(sample, brightness, options)
    yield "task", task.verdict, 0 if task.verdict == "informative" else 1
    if diagnose and (diagnosis := run_diagnosis(sample, options, overall=whole)):
        yield from (("diagnosis", each.verdict, each.p_value) for each in diagnosis.tests)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--audits", type=int, default=20)
    parser.add_argument("--diagnoses", type=int, default=4, help="how many of the audits have one")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--effort", default="quick")
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    known, false = cases(arguments.data), list[bool]()
    options = Options(effort=arguments.effort, device="cpu")
    for name in arguments.cases or known:
        verdicts = Counter[tuple[str, str]]()
        for number in range(arguments.audits):
            seed = arguments.first_seed + number
            volumes = known[name](np.random.default_rng(seed))
            asked = replace(options, seed=seed, group=("cube", "cube-mirror")[seed % 2])
            for line, verdict, p in lines(volumes, asked, diagnose=number < arguments.diagnoses):
                verdicts[line, str(verdict)] += 1
                # Made-up frames and spacings are aligned on purpose.
                if line not in ("frame", "spacing") or name in ("scans", "masks"):
                    false.append(p <= ALPHA)
        counts = (f"{line} {verdict} {n}" for (line, verdict), n in sorted(verdicts.items()))
        print(f"{name}: {', '.join(counts)}", flush=True)
    print(f"False claims: {sum(false)} of {len(false)}")
    sys.exit(int(np.mean(false) > ALLOWED_SHARE))


if __name__ == "__main__":
    main()
