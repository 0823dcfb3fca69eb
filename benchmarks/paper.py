"""Rerun every result of the paper that our data allows, into MLflow, and write docs/paper.md.

    python -m benchmarks.paper [--data FOLDER] [--out FILE]

Audits and trials are cached, so an interrupted run goes on where it stopped.
The paper's figures are those of Lawrence, Hofgard et al., arXiv 2510.01349.
"""

import argparse
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from symaudit import flows
from symaudit.tasks.report import Report
from symaudit.tasks.runtime import environment, terminal
from symaudit.tasks.servers import orchestration

from .derived import canonicalized, saved, with_isotropic_polarizability
from .rows import DEFAULT_FOLDER, read

# The result, our figure, the paper's, and where the data differs.
Line = tuple[str, str, str, str]
PAGE = Path(__file__).parents[1] / "docs" / "paper.md"
TABLE_HEAD = "| Result | Ours | Paper | Where the data differs |\n| --- | --- | --- | --- |\n"
ROWS = 10_000
QM9, QM7B = "10,000 of about 130,000 molecules", "1,443 of 7,211 molecules"
MODELNET, MNIST = "ModelNet10 at 512 points; paper: ModelNet40 at 1,024", "the 10,000 test images"
SLABS = "342 slabs of 19 bulks, made by OC20's tools; not OC20"
DOSES = (0, 0.25, 0.5, 0.75, 1)


def audit(source: Path, tests: str = "global", **settings: Any) -> Report:
    chosen = flows.Settings(tests=tests.split(), **settings)
    return flows.audit(str(source.resolve()), settings=chosen)[0]


def percent(*tests: Any) -> str:
    return " / ".join(f"{100 * test.m:.1f}" for test in tests)


def m(source: Path, **settings: Any) -> str:
    found = audit(source, **settings).global_
    assert found is not None
    return f"{percent(found)} [{100 * found.low:.1f}, {100 * found.high:.1f}]"


def global_lines(data: Path) -> Iterator[Line]:
    qm9, as_paper = data / "qm9", {"ordered": True, "origin": "stored"}
    yield "**m, %** QM9", m(qm9), "98.3", f"{QM9}; centred, order hidden"
    most = m(qm9, rows=40_000, effort="thorough", **as_paper)
    yield "QM9, `--effort thorough --ordered --origin stored`", most, "98.3", "40,000 molecules"
    by_size = (audit(qm9, rows=rows, **as_paper).global_ for rows in (1000, 5000, 30_000))
    name = "QM9 at 1k / 5k / 30k rows, `--ordered --origin stored`"
    yield name, percent(*by_size), "88.5 / 93.0 / 96.3", "the paper's centring is unknown"
    yield "QM7b", m(data / "qm7b_dipole"), "89.7", f"{QM7B}; order hidden"
    yield "MNIST, C4", m(data / "mnist"), "86.9", f"{MNIST}; the ceiling is 87.5"
    yield "ModelNet", m(data / "modelnet10"), "93.9", MODELNET
    classes = sorted(audit(data / "modelnet10").global_.per_class, key=lambda each: each.m)
    yield "ModelNet, lowest / highest class", percent(classes[0], classes[-1]), "65 / 97", MODELNET
    for molecule, paper in (("aspirin", "97-99"), ("ethanol", "79.8"), ("malonaldehyde", "76.3")):
        yield f"rMD17 {molecule}", m(data / "rmd17", config=molecule), paper, "3,962 frames"
    yield "Slab and adsorbate", m(data / "ocp_nrr_slabs"), "99.7", SLABS
    yield "Adsorbate, `--atoms tags=2`", m(data / "ocp_nrr_slabs", atoms="tags=2"), "96.6", SLABS
    yield "Crystal text, atom order", m(data / "mp20"), "95", "8,000 of MP-20; our own scorer"


def local_lines(data: Path) -> Iterator[Line]:
    rows = read(data, "qm9", ROWS)
    posed = (saved("qm9-turned", rows.turned(0)), saved("qm9-canonical", canonicalized(rows)))
    reports = [audit(source, "global local") for source in (data / "qm9", *posed)]
    name = "**Local m, %** QM9 bonds: stored / turned / canonicalized"
    bonds = percent(*(report.local[0] for report in reports))
    yield name, bonds, "65.9 / 50.1 / 99.8", f"{QM9}; we canonicalize whole molecules only"
    whole = percent(*(report.global_ for report in reports))
    yield "The same three, whole molecules", whole, "98.3 / 50.0 / 99.9", QM9
    scales = audit(data / "modelnet10", "local").local
    name = f"ModelNet, {' / '.join(str(scale.scale) for scale in scales)} nearest points"
    yield name, percent(*scales), "55.6 / 81.5 / 93.6 at 10 / 100 / 500", MODELNET


def dose_lines(data: Path) -> Iterator[Line]:
    for name, heading, paper, differs in (
        (
            "aspirin",
            "**Dose, m %** aspirin with 0, 1/4, 1/2, 3/4 and all rows turned",
            "99.7 / 87.1 / 74.8 / 62.2 / 50.1",
            "rMD17 aspirin; paper: OC20",
        ),
        ("qm9", "The same on QM9", "94.2 / 82.5 / 71.1 / 60.5 / 49.8", QM9),
    ):
        rows = read(data, name, ROWS)
        files = (saved(f"{name}-dose-{dose}", rows.partly_turned(dose, 0)) for dose in DOSES)
        yield heading, percent(*(audit(file).global_ for file in files)), paper, differs


def task_lines(data: Path, on_z: Path) -> Iterator[Line]:
    def t(source: Path, *labels: str) -> str:
        tests = audit(source, "task", labels=list(labels)).task
        return " / ".join(f"{test.t:.2f} [{test.low:.2f}, {test.high:.2f}]" for test in tests)

    yield "**t** QM7b dipole, turned onto z", t(on_z, "dipole"), "3.54", QM7B
    yield "QM7b dipole, as stored", t(data / "qm7b_dipole", "dipole"), "1.03", QM7B
    yield "ModelNet class", t(data / "modelnet10", "label"), "1.41", MODELNET
    yield "QM9 cv / mu / gap", t(data / "qm9", "cv", "mu", "gap"), "1.05 / 1.02 / 1.05", QM9


def trial_lines(data: Path, on_z: Path) -> Iterator[Line]:
    isotropic = with_isotropic_polarizability(data, read(data, "qm7b_dipole"))
    alpha, qm7b, qm9 = saved("qm7b-alpha", isotropic, "alpha"), data / "qm7b_dipole", data / "qm9"
    heading = "**Trial: FF / TF / TT / FT / averaged / equivariant** MNIST, %"
    # The factor brings our figure to the paper's unit; 27,211 meV make a hartree.
    for name, source, label, factor, paper, differs in (
        (heading, data / "mnist", "label", 100, "98.8 97.6 97.6 40.7 98.0 98.0", MNIST),
        (
            "ModelNet, %",
            data / "modelnet10",
            "label",
            100,
            "78.1 62.0 62.4 16.9 61.9 60.1",
            MODELNET,
        ),
        ("QM7b dipole, 0.001 a.u.", qm7b, "dipole", 1000, "100 52 53 161 43 41", QM7B),
        ("QM7b dipole on z, 0.001 a.u.", on_z, "dipole", 1000, "", QM7B),
        ("QM7b polarizability, 0.1 a.u.", alpha, "alpha", 10, "7.2 5.5 5.5 12.5 5.3 6.8", QM7B),
        ("QM9 cv, mcal/(mol K)", qm9, "cv", 1000, "143 146 147 210 128 110", QM9),
        ("QM9 mu, mD", qm9, "mu", 1000, "275 245 243 471 217 131", QM9),
        ("QM9 gap, meV", qm9, "gap", 27_211, "181 172 171 278 166 151", QM9),
    ):
        report = flows.trial(str(source.resolve()), settings=flows.Settings(labels=[label]))
        (trial,) = report.trials
        digits = int(factor * trial.scores["FT"].mean < 100)
        scores = " / ".join(
            f"{factor * score.mean:.{digits}f} ±{factor * (score.high - score.low) / 2:.{digits}f}"
            for score in trial.scores.values()
        )
        finding = f"augmentation: {trial.augmentation}; advised: {report.advice.same_poses}"
        yield name, f"{scores} ({finding})", " / ".join(paper.split()) or "none", differs


def ridge_lines() -> Iterator[Line]:
    points = flows.ridge((0.01, 0.1, 0.4, 0.6, 1.0))
    for name, estimator, paper in (
        ("**Ridge risk** at 0.01 / 0.1 / 0.4 / 0.6 / 1, plain", "plain", ".26 .23 .43 .58 .86-.89"),
        ("The same, augmented", "augmented", ".47 .39 .49 .58 .75"),
    ):
        risks = " / ".join(f"{getattr(point, estimator).risk:.3f}" for point in points)
        yield name, risks, " / ".join(paper.split()), "the paper's are read off its plot"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--out", type=Path, default=PAGE, help="its table is replaced")
    arguments = parser.parse_args()
    data = arguments.data
    environment.quiet_libraries()
    terminal.turn_on(as_json=False)
    on_z = saved("qm7b-dipole-on-z", read(data, "qm7b_dipole").dipole_on_z(), "dipole")
    page = PAGE.read_text(encoding="utf-8").partition(TABLE_HEAD)[0] + TABLE_HEAD
    with orchestration.session() as connect:
        connect()
        for line in chain(
            global_lines(data),
            local_lines(data),
            task_lines(data, on_z),
            dose_lines(data),
            ridge_lines(),
            trial_lines(data, on_z),
        ):
            page += f"| {' | '.join(line)} |\n"
            # The run is long: what is done can be read while the rest is computed.
            arguments.out.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
