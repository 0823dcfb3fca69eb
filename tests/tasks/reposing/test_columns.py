"""Labels stay true, or the copy is refused."""

import io
import json

import ase.io
import numpy as np
import pyarrow as pa
import pytest
from ase import Atoms
from ase.build import bulk
from ase.calculators.emt import EMT

from symaudit.tasks.loading.formats.structure_text import parse_structure

from ..loading import writers

POINTS = np.random.default_rng(0).normal(size=(8, 5, 3))
MOLECULES = {"pos": POINTS.tolist(), "z": [[6, 7, 8, 1, 1]] * 8}
ROWS = writers.rows_of([5] * 4)


def crystals():
    for seed in range(4):
        atoms = bulk("Cu", cubic=True)
        atoms.symbols[0], atoms.cell[0, 1], atoms.calc = "Au", 0.3, EMT()
        atoms.rattle(0.1, seed)
        atoms.get_stress()
        yield atoms


def check_labels(atoms, forces, stress):
    atoms.calc = EMT()
    np.testing.assert_allclose(forces, atoms.get_forces(), atol=1e-5)
    np.testing.assert_allclose(stress, atoms.get_stress(), atol=1e-6)


@pytest.mark.parametrize("group", ["o3", "so2-z", "permutation"])
def test_forces_and_stress_are_those_of_the_new_structure(group, tmp_path, repose):
    ase.io.write(tmp_path / "rows.extxyz", list(crystals()))
    for row in repose(tmp_path, group).rows:
        atoms = Atoms(row["atomic_numbers"], row["positions"], cell=row["cell"], pbc=row["pbc"])
        check_labels(atoms, row["forces"], row["stress"])


def as_text(atoms, format, **settings):
    ase.io.write(stream := io.StringIO(), atoms, format=format, **settings)
    return stream.getvalue()


def test_the_labels_within_and_beside_a_text_turn_with_it(parquet, repose):
    texts = [as_text(atoms, "extxyz") for atoms in crystals()]
    source = parquet({"xyz": texts, "forces": [a.get_forces().tolist() for a in crystals()]})
    for group in ("so3", "permutation"):
        for row in repose(source, group).rows:
            atoms = ase.io.read(io.StringIO(row["xyz"]), format="extxyz")
            np.testing.assert_allclose(row["forces"], atoms.get_forces(), atol=1e-6)
            check_labels(atoms, atoms.get_forces(), atoms.get_stress())


def as_pymatgen(row):
    sites = [{"species": [{"element": "C"}], "xyz": point} for point in row.points.tolist()]
    return str({"lattice": {"matrix": np.eye(3).tolist()}, "sites": sites})


def as_lines(row):
    return "4 4 4\n90 90 90\n" + "\n".join(f"O\n{x} {y} {z}" for x, y, z in row.points / 4)


TEXTS = {
    "xyz": (lambda row: as_text(row.atoms(), "xyz"), "o3", "permutation"),
    "sdf": (writers.molfile, "o3"),
    "pdb": (writers.protein, "o3"),
    "mmcif": (lambda row: writers.protein(row, mmcif=True), "o3"),
    "poscar": (lambda row: writers.by_ase(row, "vasp"), "o3"),
    "direct": (lambda row: as_text(row.atoms(cell=[5, 6, 7]), "vasp", direct=True), "o3"),
    "pymatgen": (as_pymatgen, "o3", "permutation"),
    "cif": (lambda row: writers.by_ase(row, "cif").decode(), "permutation"),
    "lines": (as_lines, "permutation"),
}


@pytest.mark.parametrize("dialect", TEXTS)
def test_a_structure_in_text_stays_text(dialect, parquet, repose):
    write, *groups = TEXTS[dialect]
    texts = list(map(write, ROWS))
    for group in groups:
        for text, row in zip(texts, repose(parquet({"structure": texts}), group).rows, strict=True):
            old, new = (parse_structure(each, "").positions for each in (text, row["structure"]))
            g = np.array(row["applied_pose"])
            np.testing.assert_allclose(new[g] if g.ndim == 1 else new @ g, old, atol=2e-3)


def test_a_text_that_cannot_hold_the_pose_is_refused(parquet, refusal):
    cifs = parquet({"cif": list(map(TEXTS["cif"][0], ROWS))})
    assert "holds no orientation" in refusal(cifs, group="so3")
    molfiles = parquet({"sdf": list(map(writers.molfile, ROWS))})
    assert "SDF in 'sdf'" in refusal(molfiles, group="permutation")


def test_a_text_beside_the_positions_takes_the_same_pose(parquet, repose):
    columns = {
        "pos": [row.points.tolist() for row in ROWS],
        "mol": list(map(writers.molfile, ROWS)),
    }
    for row in repose(parquet(columns)).rows:
        np.testing.assert_allclose(parse_structure(row["mol"], "").positions, row["pos"], atol=1e-4)


def test_components_in_columns_of_their_own_turn_together(parquet, repose):
    columns = {axis: POINTS[..., n].tolist() for n, axis in enumerate("xyz")}
    columns |= {f"dipole_{axis}": [n] * 8 for n, axis in enumerate("xyz")}
    for points, row in zip(POINTS, repose(parquet(columns)).rows, strict=True):
        g = np.array(row["applied_pose"])
        np.testing.assert_allclose([row[axis] for axis in "xyz"], g @ points.T)
        np.testing.assert_allclose([row[f"dipole_{axis}"] for axis in "xyz"], g @ [0, 1, 2])


def test_fractions_stay_and_a_box_becomes_vectors(parquet, repose):
    columns = {"frac_coords": (POINTS % 1).tolist(), "cell": [np.diag([4, 5, 6]).tolist()] * 8}
    copy = repose(parquet(columns | {"z": MOLECULES["z"]}))
    assert copy.table["frac_coords"].to_pylist() == columns["frac_coords"]
    for row in [*copy.rows, *repose(parquet(MOLECULES | {"cell": [[4.0, 5, 6]] * 8})).rows]:
        np.testing.assert_allclose(
            row["cell"] @ np.array(row["applied_pose"]), np.diag([4, 5, 6]), atol=1e-12
        )


def test_arrow_tensors_keep_their_type(parquet, repose):
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(POINTS.astype("f4"))
    table = repose(parquet({"pos": tensors})).table
    assert table["pos"].type == tensors.type
    turned = table["pos"].combine_chunks().to_numpy_ndarray()
    np.testing.assert_allclose(turned @ table["applied_pose"].to_pylist(), POINTS, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("mu", [1.0, 2.0, 3.5]),
        ("mystery", np.eye(3).tolist()),
        ("dipole_x", 0.5),
        ("stress_xy", 0.5),
        ("quaternion", [1.0, 0, 0, 0]),
        ("meta", '{"dipole": [1, 2, 3]}'),
        ("blob", b"\x93NUMPY"),
        ("preview", {"bytes": writers.png(ROWS[0]), "path": None}),
    ],
)
def test_a_column_that_cannot_be_turned_is_refused(name, value, parquet, repose, refusal):
    source = parquet(MOLECULES | {name: [value] * 8})
    line = refusal(source, columns=("positions=pos",))
    assert f"--drop {name}" in line and f"--label {name}:scalar" in line
    assert name not in repose(source, drop=(name,)).table.column_names
    kept = repose(source, columns=("positions=pos",), labels=(f"{name}:scalar",))
    assert kept.table[name].to_pylist() == [value] * 8


def test_a_label_turns_as_it_is_told(parquet, repose, refusal):
    source = parquet(MOLECULES | {"mu": [[1.0, 2.0, 3.5]] * 8, "share_Y": [0.5] * 8})
    for row in repose(source, "o3", labels=("mu:pseudovector",)).rows:
        g = np.array(row["applied_pose"])
        np.testing.assert_allclose(row["mu"], np.linalg.det(g) * g @ [1, 2, 3.5])
    assert "no column 'nu'" in refusal(source, labels=("mu:vector",), drop=("nu",))
    assert "'pos' is the data" in refusal(source, labels=("pos:scalar",))


@pytest.mark.parametrize("first", [20, 99])
def test_a_column_is_judged_where_it_first_has_a_value(first, parquet, refusal):
    late = {"pos": [POINTS[0].tolist()] * (first + 1), "mu": [None] * first + [[1.0, 2.0, 3.5]]}
    assert "'mu'" in refusal(parquet(late, row_group_size=10))


def test_rows_that_an_audit_skips_stay_as_they_are(parquet, repose):
    points, dipoles = POINTS.tolist(), [[0.0, 0, 1]] * 8
    points[1][2][0], points[2], points[3][0] = -9999.0, None, [1.0, 2.0]
    dipoles[4], dipoles[5] = None, [-9999.0] * 3
    copy = repose(parquet({"pos": points, "dipole": dipoles}))
    rows = copy.rows
    assert [n for n, row in enumerate(rows) if row["applied_pose"] is None] == [1, 3]
    assert [row["pos"] for row in rows[1:4]] == points[1:4]
    assert [rows[n]["dipole"] for n in (1, 3, 4, 5)] == [dipoles[n] for n in (1, 3, 4, 5)]
    assert "2 row(s) keep their stored pose" in copy.notes


@pytest.mark.parametrize("group", ["so3", "permutation"])
def test_padding_stays_where_it_is(group, parquet, repose):
    points = np.pad(POINTS, [(0, 0), (0, 3), (0, 0)], constant_values=-999)
    source = parquet({"pos": points.tolist(), "z": [[6, 7, 8, 1, 1, 0, 0, 0]] * 8})
    for old, row in zip(points, repose(source, group).rows, strict=True):
        g, new = np.array(row["applied_pose"]), np.array(row["pos"])
        assert (new[5:] == -999).all()
        np.testing.assert_allclose((new[g] if g.ndim == 1 else new @ g)[:5], old[:5])


def test_a_reordering_takes_along_all_that_is_per_atom(tmp_path, repose):
    sites = [{"xyz": point, "element": "HCNOF"[n]} for n, point in enumerate(POINTS[0].tolist())]
    row = {
        "sites": sites,
        "mystery": POINTS[1].tolist(),
        "edge_index": [[0, 1], [3, 4]],
        "mu": [1.5, 2, 3],
    }
    writers.put(tmp_path / "rows.jsonl", f"{json.dumps(row)}\n" * 4)
    for new in repose(tmp_path, "permutation").rows:
        g = np.array(new["applied_pose"])
        assert [new["sites"][place] for place in g] == sites
        assert [new["mystery"][place] for place in g] == row["mystery"]
        assert (new["edge_index"], new["mu"]) == (g[row["edge_index"]].tolist(), row["mu"])


def test_a_reordering_goes_by_lengths_and_refuses_what_it_cannot_follow(parquet, repose, refusal):
    columns = MOLECULES | {"residue_index": [[1, 1, 2, 3, 4]] * 8}
    for row in repose(parquet(columns), "permutation").rows:
        assert [row["residue_index"][place] for place in row["applied_pose"]] == [1, 1, 2, 3, 4]
    for name, value in {"bonds": [[0, 1], [1, 2]], "distances": np.eye(5).tolist()}.items():
        assert name in refusal(parquet(columns | {name: [value] * 8}), group="permutation")


def test_each_row_may_say_whether_it_holds_fractions(parquet, repose):
    columns = {"cell": [np.diag([4.0, 5, 6]).tolist()] * 8, "cartesian": [True, False] * 4}
    rows = repose(parquet(MOLECULES | columns)).rows
    np.testing.assert_allclose(np.array(rows[0]["pos"]) @ rows[0]["applied_pose"], POINTS[0])
    assert rows[1]["pos"] == POINTS[1].tolist()


def test_further_values_of_a_point_turn_only_if_they_are_normals(parquet, repose, refusal):
    normals = POINTS / np.linalg.norm(POINTS, axis=2, keepdims=True)
    for row in repose(parquet({"points": np.dstack([POINTS, normals]).tolist()})).rows:
        np.testing.assert_allclose(np.cross(*np.hsplit(np.array(row["points"]), 2)), 0, atol=1e-12)
    source = parquet({"points": np.dstack([POINTS, 3 * normals]).tolist()})
    assert "--label points:positions" in refusal(source)
    assert repose(source, labels=("points:positions",)).rows
