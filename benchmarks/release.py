"""The default audit from the command line, beside the first release's, on the same files.

    python -m benchmarks.release [--only time m cpu] [--sets qm9 ...] [--data FOLDER] [--log FILE]

It needs the clone's history, and exits with 1 if a target is missed.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

import psutil

from .rows import DEFAULT_FOLDER, read

RELEASE = "f66be81"
SETS = ("qm9", "qm7b_dipole", "modelnet10", "mnist", "mp20", "ocp_nrr_slabs")
# No column of qm9 is the obvious label, and without one there is no task test.
FLAGS = {"qm9": ("--label", "cv")}
TESTS = ("global", "local", "task", "diagnosis")
STAGES = ("start-up", "reading", *TESTS, "odd", "shift", "report")
# Recipes are tuned on other seeds.
SEEDS = range(11, 16)
_COMMAND = str(Path(sys.executable).with_name("symaudit"))
_STEP = re.compile(rf": ({'|'.join(STAGES)})\b.* \.\.\.$")


@dataclass(frozen=True)
class Run:
    """`wall` and `cpu` are seconds by stage. `peak` is the largest process's memory, in GB."""

    wall: dict[str, float]
    cpu: dict[str, float]
    peak: float
    m: dict[str, float]


def stage_after(line: str, stage: str) -> str:
    """A stage lasts from its line of progress to the next. Any other line ends a test."""
    if step := _STEP.search(line):
        return step[1]
    return stage if stage in ("start-up", "reading") or line.endswith("...") else "report"


def audit(arguments: Sequence[str], environment: dict[str, str]) -> Run:
    wall: Counter[str] = Counter()
    cpu: Counter[str] = Counter()
    with tempfile.TemporaryFile("w+") as output:
        stage, start, said = "start-up", time.perf_counter(), []

        def end_stage(cpu_so_far: float) -> None:
            wall[stage] += time.perf_counter() - start - wall.total()
            cpu[stage] += cpu_so_far - cpu.total()

        command = [_COMMAND, "run", *arguments, "--device", "cpu", "--json"]
        process = psutil.Popen(
            command, env=environment, stdout=output, stderr=subprocess.PIPE, text=True
        )
        for line in process.stderr:
            end_stage(sum(process.cpu_times()[:4]))
            stage = stage_after(line.rstrip(), stage)
            said.append(line)
        _, status, usage = os.wait4(process.pid, 0)
        end_stage(usage.ru_utime + usage.ru_stime)
        if status:
            sys.exit("".join(said))
        output.seek(0)
        return Run(dict(wall), dict(cpu), usage.ru_maxrss / 1e6, dict(each_m(json.load(output))))


def each_m(report: dict[str, Any]) -> Iterator[tuple[str, float]]:
    whole = report["global"]
    yield "global", whole["m"]
    yield from ((part["part"], part["m"]) for part in whole["parts"])
    yield from ((f"local {scale['scale']}", scale["m"]) for scale in report.get("local") or [])
    subgroups = (report.get("diagnosis") or {}).get("tests", [])
    yield from ((f"under {each['group']}", each["m"]) for each in subgroups)


class Bench:
    """Runs both versions, each with a home of its own whose databases already exist."""

    def __init__(self, data: Path, scratch: Path, log: Path | None) -> None:
        self.data, self.scratch, self.log = data.resolve(), scratch, log
        lines = log.read_text().splitlines() if log and log.exists() else []
        self.done = {key: Run(**run) for key, run in map(json.loads, lines)}
        archive = scratch / "release.tar"
        command = ["git", "archive", RELEASE, "--prefix=symaudit/", f"--output={archive}"]
        subprocess.run(command, check=True, cwd=Path(__file__).parent.parent)
        with tarfile.open(archive) as files:
            files.extractall(scratch / RELEASE)

    def environment(self, version: str) -> dict[str, str]:
        home = self.scratch / f"home-{version}"
        environment = os.environ | {"SYMAUDIT_HOME": str(home), "PYTHONDONTWRITEBYTECODE": ""}
        if version == RELEASE:
            environment["PYTHONPATH"] = str(self.scratch / RELEASE)
        if not home.exists():
            audit([str(self.data / "qm9"), "--rows", "50", "--effort", "quick"], environment)
        return environment

    def source(self, name: str, posed: bool) -> Path:
        if posed and not (self.scratch / name).exists():
            command = [_COMMAND, "repose", self.data / name, "--out", self.scratch / name]
            subprocess.run(command, env=self.environment("now"), check=True, capture_output=True)
        return (self.scratch if posed else self.data) / name

    def run(self, version: str, name: str, *flags: str, posed: bool = False) -> Run:
        if (key := " ".join([version, name, *["posed"] * posed, *flags])) not in self.done:
            arguments = [str(self.source(name, posed)), *FLAGS.get(name, ()), *flags]
            self.done[key] = audit(arguments, self.environment(version))
            if self.log:
                with self.log.open("a") as file:
                    print(json.dumps([key, asdict(self.done[key])]), file=file)
        return self.done[key]


def target(what: str, figure: float, is_met: bool) -> bool:
    print(f"{what}: {figure:.3f}{'' if is_met else ' MISSED'}", flush=True)
    return is_met


def import_seconds() -> float:
    code = "import time, torch; t = time.time(); import e3nn.o3; print(time.time() - t)"
    return float(subprocess.check_output([sys.executable, "-c", code]))


def compare_time(bench: Bench, sets: Sequence[str]) -> list[bool]:
    print(f"{'wall/CPU seconds':<30}", *(f"{name:>9}" for name in (*STAGES, "all")), "peak GB")
    pairs = []
    for name, posed in ((name, posed) for name in sets for posed in (False, True)):
        pair = [bench.run(version, name, posed=posed) for version in (RELEASE, "now")]
        for version, run in zip((RELEASE, "now"), pair, strict=True):
            cells = [f"{run.wall.get(at, 0):.1f}/{run.cpu.get(at, 0):.1f}" for at in STAGES]
            cells += [f"{sum(run.wall.values()):.1f}/{sum(run.cpu.values()):.1f}"]
            title = f"{name}{', posed' * posed}, {version}"
            print(f"{title:<30}", *(f"{cell:>9}" for cell in cells), f"{run.peak:.2f}", flush=True)
        pairs.append(pair)

    def gains(clock: str, stages: Sequence[str], aside: float) -> list[float]:
        def spent(run: Run) -> float:
            return float(sum(vars(run)[clock].get(stage, 0) for stage in stages))

        # Only the release's tests of rotations import e3nn.
        return [(spent(old) - aside * ("under so3" in old.m)) / spent(new) for old, new in pairs]

    e3nn = import_seconds()
    print(f"The release's tests of clouds include {e3nn:.1f} s to import e3nn, which are set aside")
    tests, whole = gains("wall", TESTS, e3nn), geometric_mean(gains("wall", STAGES, 0))
    in_cpu = geometric_mean(gains("cpu", TESTS, e3nn))
    growth = max(new.peak / old.peak for old, new in pairs)
    print("The four tests, times as fast:", *(f"{gain:.1f}" for gain in tests))
    print(f"In CPU time, their geometric mean is {in_cpu:.2f}")
    return [
        target("Their geometric mean", geometric_mean(tests), geometric_mean(tests) >= 3),
        target("The least of them", min(tests), min(tests) >= 2),
        target("The whole command, times as fast", whole, whole >= 2),
        target("Peak memory over the release's, at most", growth, growth <= 1),
    ]


def compare_m(bench: Bench, sets: Sequence[str]) -> list[bool]:
    """Of rows as stored, over seeds that the timed runs do not use."""
    falls = []
    for name in sets:
        old, new = (
            [bench.run(version, name, "--seed", str(seed)).m for seed in SEEDS]
            for version in (RELEASE, "now")
        )
        for figure in (each for each in old[0] if all(each in run for run in (*old, *new))):
            before, after = (mean(run[figure] for run in runs) for runs in (old, new))
            print(f"{name}, {figure}: {before:.3f} then, {after:.3f} now", flush=True)
            falls.append(before - after)
    return [target("The largest fall of a mean m", max(falls), max(falls) <= 0.005)]


def compare_cpu(bench: Bench, _: Sequence[str]) -> list[bool]:
    """The global test of qm9 beside the paper's protocol, as a call and as a command."""
    from symaudit.symmetry import global_test

    rows = read(bench.data, "qm9", 10_000)

    def called(**options: Any) -> tuple[float, float]:
        wall, cpu = time.perf_counter(), time.process_time()
        global_test(rows.data, species=rows.species, device="cpu", **options)
        return time.perf_counter() - wall, time.process_time() - cpu

    def cold_less_cached(version: str) -> tuple[float, float]:
        arguments = [str(bench.data / "qm9"), "--tests", "global", "--seed", str(SEEDS.stop)]
        cold, cached = (audit(arguments, bench.environment(version)) for _ in range(2))
        print(f"{version}, cold, CPU seconds:", *(f"{k} {v:.1f}," for k, v in cold.cpu.items()))
        wall = sum(cold.wall.values()) - sum(cached.wall.values())
        return wall, sum(cold.cpu.values()) - sum(cached.cpu.values())

    called(effort="quick")
    paper = called(protocol="paper")
    found = {"the paper's protocol": paper, "global_test": called()}
    found |= {f"cold less cached, {each}": cold_less_cached(each) for each in (RELEASE, "now")}
    for name, (wall, cpu) in found.items():
        shares = f"1/{paper[0] / wall:.0f} and 1/{paper[1] / cpu:.0f}"
        print(f"{name}: {wall:.1f} s, {cpu:.1f} s of CPU; {shares}")
    gain = paper[1] / found["cold less cached, now"][1]
    return [target("The paper's CPU time over the command's", gain, gain >= 25)]


def main() -> None:
    parts: dict[str, Callable[[Bench, Sequence[str]], list[bool]]]
    parts = {"time": compare_time, "m": compare_m, "cpu": compare_cpu}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--log", type=Path, help="gets a line per audit; a rerun goes on from it")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given.data, Path(scratch), given.log)
        met = [each for part in given.only for each in parts[part](bench, given.sets)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
