"""What reading costs: small files that would cost much, and ordinary ones of each kind.

python -m benchmarks.reading costly
python -m benchmarks.reading ordinary [FOLDER]    # FOLDER keeps the files, to compare releases
"""

import argparse
import io
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image

from tests.tasks.loading import writers
from tests.tasks.loading.costly import COSTLY

MOST_SECONDS, MOST_BYTES = 5, 500_000_000
_LOAD = """
import sys, time
start = time.perf_counter()
from symaudit.tasks.loading import DataOptions, load, resolve
options = DataOptions(labels=sys.argv[2:])
rows = load(resolve(sys.argv[1], options)[0], options).rows_used
print(f"{rows:,} | {time.perf_counter() - start:.2f}")
"""


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))


def costly(scratch: Path) -> None:
    print("| File | kB | Exit code | Seconds | Peak MB |\n|---|---|---|---|---|")
    missed = []
    for write, cause in COSTLY.items():
        (folder := scratch / write.__name__).mkdir()
        # Apart, since a child's peak starts from that of its parent.
        if not (writer := os.fork()):
            write(folder, 500_000_000)
            os._exit(0)
        os.waitpid(writer, 0)
        command = [str(Path(sys.executable).with_name("symaudit")), "inspect", str(folder)]
        start = time.perf_counter()
        child = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=_cap)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, said = time.perf_counter() - start, child.stderr.read() if child.stderr else ""
        size = sum(path.stat().st_size for path in folder.iterdir())
        print(
            f"| {write.__name__.replace('_', ' ')} | {size / 1e3:,.1f} "
            f"| {os.waitstatus_to_exitcode(status)} | {seconds:.1f} | {usage.ru_maxrss / 1e3:.0f} |"
        )
        missed += [f"{write.__name__}: {said}"] * (cause not in said or seconds > MOST_SECONDS)
    if missed:
        raise SystemExit("\n".join(missed))


def _photos(path: Path, _: list[writers.Row]) -> None:
    small = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
    Image.fromarray(small).resize((4000, 3000)).save(stream := io.BytesIO(), "JPEG")
    for number in range(40):
        writers.put(path.with_stem(str(number)), stream.getvalue())


def _labelled(path: Path, rows: list[writers.Row]) -> None:
    labels = pd.DataFrame(np.random.default_rng(0).normal(size=(len(rows), 200)))
    writers.wide(rows).join(labels.add_prefix("label_")).to_parquet(path)


def _shard(path: Path, rows: list[writers.Row]) -> None:
    files = {f"{n:05}.png": writers.png(row) for n, row in enumerate(rows)}
    files |= {f"{n:05}.cls": row.label.encode() for n, row in enumerate(rows)}
    writers.put(path, writers.tar_of(dict(sorted(files.items()))))


def _zipped(path: Path, rows: list[writers.Row]) -> None:
    files = {f"{row.label}/{n:05}.png": writers.png(row) for n, row in enumerate(rows)}
    writers.put(path, writers.zip_of(files))


_FORMATS = (
    *("rows.parquet", "rows.feather", "rows.csv", "rows.jsonl", "atoms.csv", "rows.npz", "rows.h5"),
    *("rows.extxyz", "rows.sdf", "cloud.off", "cloud.npy", "picture.png"),
)
ORDINARY: dict[str, Callable[[Path, list[writers.Row]], None]] = {
    **{name: writers.FORMATS[name] for name in _FORMATS},
    "pictures.tar": _shard,
    "pictures.zip": _zipped,
    "12-megapixels.jpg": _photos,
    "20-labels.parquet": _labelled,
    "200-labels.parquet": _labelled,
}


def ordinary(scratch: Path) -> None:
    print("| Files | Rows read | Seconds |\n|---|---|---|")
    rows = writers.rows_of([3, 4, 5, 6] * 5000)
    for name, write in ORDINARY.items():
        if not (folder := scratch / name).exists():
            folder.mkdir(parents=True)
            write(folder / name, rows)
        count = int(name.partition("-")[0]) if "labels" in name else 0
        command = [sys.executable, "-c", _LOAD, str(folder), *(f"label_{n}" for n in range(count))]
        print(f"| {name} | {subprocess.check_output(command, text=True).strip()} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["costly", "ordinary"])
    parser.add_argument("folder", nargs="?", type=Path)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        os.environ.update(SYMAUDIT_HOME=f"{scratch}/home", OMP_NUM_THREADS="1")
        (costly if arguments.part == "costly" else ordinary)(arguments.folder or Path(scratch))


if __name__ == "__main__":
    main()
