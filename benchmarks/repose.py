"""The time and memory that `symaudit repose` takes.

python -m benchmarks.repose QM9 [CASE ...]    # QM9: the folder of its sample of 40,000 rows
"""

import argparse
import io
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from multiprocessing import Process
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

MOST_BYTES = 1e9
_PHOTOS = 40


def _tenfold(qm9: Path) -> pa.Table:
    return pa.concat_tables([pq.read_table(next(qm9.rglob("*.parquet")))] * 10)


def _parquet(group_rows: int, qm9: Path, folder: Path) -> None:
    pq.write_table(_tenfold(qm9), folder / "train.parquet", row_group_size=group_rows)


def _lines(qm9: Path, folder: Path) -> None:
    with (folder / "train.jsonl").open("w") as file:
        for batch in _tenfold(qm9).to_batches(10_000):
            file.writelines(f"{json.dumps(row)}\n" for row in batch.to_pylist())


def _photo(number: int) -> bytes:
    """12 megapixels, with as much noise as a camera leaves."""
    random = np.random.default_rng(number)
    smooth = Image.fromarray(random.integers(0, 240, (30, 40, 3), np.uint8)).resize((4000, 3000))
    pixels = np.asarray(smooth) + random.integers(0, 12, (3000, 4000, 3), np.uint8)
    Image.fromarray(pixels).save(stream := io.BytesIO(), "JPEG", quality=92)
    return stream.getvalue()


def _photo_files(_: Path, folder: Path) -> None:
    for number in range(_PHOTOS):
        (folder / f"{number}.jpg").write_bytes(_photo(number))


def _photo_table(_: Path, folder: Path) -> None:
    images = [{"bytes": _photo(number), "path": f"{number}.jpg"} for number in range(_PHOTOS)]
    pq.write_table(pa.table({"image": images}), folder / "train.parquet")


CASES: dict[str, Callable[[Path, Path], None]] = {
    "row-groups": partial(_parquet, 1000),
    "one-group": partial(_parquet, 400_000),
    "json-lines": _lines,
    "photo-files": _photo_files,
    "photo-table": _photo_table,
}


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*")) / 1e6


def measure(case: str, qm9: Path, scratch: Path) -> int:
    (source := scratch / "source").mkdir()
    # Apart, since a child's peak starts from that of its parent.
    (writer := Process(target=CASES[case], args=(qm9, source))).start()
    writer.join()
    command = [Path(sys.executable).with_name("symaudit"), "repose", source, "--out", scratch / "c"]
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(child.stderr.read() if child.stderr else status)
    rows = sum(pq.read_metadata(file).num_rows for file in (scratch / "c").rglob("*.parquet"))
    print(
        f"| {case} | {rows:,} | {_megabytes(source):,.0f} | {_megabytes(scratch / 'c'):,.0f} "
        f"| {time.perf_counter() - start:.0f} | {usage.ru_utime + usage.ru_stime:.0f} "
        f"| {usage.ru_maxrss * 1024 / 1e6:.0f} |",
        flush=True,
    )
    return usage.ru_maxrss * 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("qm9", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    given, peaks = parser.parse_args(), []
    print("| Case | Rows | MB in | MB out | Seconds | CPU seconds | Peak MB |\n" + "|---" * 7 + "|")
    for case in given.cases or CASES:
        with TemporaryDirectory() as scratch:
            peaks.append(measure(case, given.qm9, Path(scratch)))
    if max(peaks) > MOST_BYTES:
        raise SystemExit("A copy took more than 1 GB.")


if __name__ == "__main__":
    main()
