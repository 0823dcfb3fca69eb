"""How often is a real bias found in few rows?

    python -m benchmarks.power [--repeats 100] [--simulations 1000] [--data FOLDER]

The SO(4) case is Chiu and Bloem-Reddy's: 200 draws of N(0.4 e1, I), and of N(0, I) for the size.
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from symaudit.symmetry import MatrixGroup, global_test

from .rows import DEFAULT_FOLDER, read


def _haar_rotations(count: int, generator: torch.Generator) -> torch.Tensor:
    q, r = torch.linalg.qr(torch.randn(count, 4, 4, generator=generator, device=generator.device))
    q = q * r.diagonal(dim1=1, dim2=2).sign()[:, None]
    q[:, :, 0] *= q.det().sign()[:, None]
    return q


SO4 = MatrixGroup(name="so4", dimension=4, sampler=_haar_rotations)


def so4_p_value(shift: float, seed: int) -> float:
    vectors = np.random.default_rng(seed).normal([shift, 0, 0, 0], size=(200, 4))
    return global_test(vectors, group=SO4, seed=seed, effort="quick", device="cpu").p_value


def qm9_p_value(folder: Path, count: int, seed: int) -> float:
    rows = read(folder, "qm9", count, seed)
    return global_test(rows.data, species=rows.species, seed=seed, device="cpu").p_value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--simulations", type=int, default=1000)
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    arguments = parser.parse_args()
    found = [qm9_p_value(arguments.data, 100, seed) <= 0.01 for seed in range(arguments.repeats)]
    print(f"100 rows of qm9: p <= 0.01 in {sum(found)} of {len(found)}", flush=True)
    for shift in (0.4, 0.0):
        found = [so4_p_value(shift, seed) <= 0.05 for seed in range(arguments.simulations)]
        print(f"SO(4), shift {shift}: p <= 0.05 in {sum(found)} of {len(found)}", flush=True)


if __name__ == "__main__":
    main()
