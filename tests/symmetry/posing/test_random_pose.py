"""One element moves every field of a row, whatever the row is made of."""

from collections import namedtuple
from copy import deepcopy
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from symaudit.symmetry import InputError, RandomPose

VOIGT = ([0, 1, 2, 1, 0, 0], [0, 1, 2, 2, 2, 1])
MIRRORING = RandomPose("so3", seed=5).draw() * -1


def structure(atoms=5, seed=0):
    normal = np.random.default_rng(seed).normal
    stress = normal(size=(3, 3))
    return {
        "positions": normal(size=(atoms, 3)) + 4,
        "cell": normal(size=(3, 3)),
        "forces": normal(size=(atoms, 3)),
        "dipole": normal(size=3),
        "torque": normal(size=3),
        "polarizability": normal(size=(3, 3)),
        "stress": (stress + stress.T)[VOIGT],
        "born_charges": normal(size=(atoms, 3, 3)),
        "hessian": normal(size=(3 * atoms, 3 * atoms)),
        "frac_coords": normal(size=(atoms, 3)),
        "charges": normal(size=atoms),
        "magmoms": normal(size=atoms),
        "numbers": np.arange(atoms) + 1,
        "pbc": np.array([1.0, 1.0, 0.0]),
        "energy": normal(),
        "name": "a",
    }


def by_hand(row, g):
    stress = np.zeros((3, 3))
    stress[VOIGT] = stress[VOIGT[::-1]] = row["stress"]
    blocks = np.kron(np.eye(len(row["positions"])), g)
    return row | {
        **{name: row[name] @ g.T for name in ("positions", "cell", "forces", "dipole")},
        **{name: g @ row[name] @ g.T for name in ("polarizability", "born_charges")},
        "torque": np.linalg.det(g) * g @ row["torque"],
        "stress": (g @ stress @ g.T)[VOIGT],
        "hessian": blocks @ row["hessian"] @ blocks.T,
    }


def assert_same(found, expected):
    assert list(found) == list(expected)
    for name, value in expected.items():
        if np.asarray(value).dtype.kind == "f":
            assert_allclose(found[name], value, atol=1e-12, err_msg=name)
        else:
            assert_array_equal(found[name], value, err_msg=name)


def converted(row, convert):
    return {name: convert(it) if isinstance(it, np.ndarray) else it for name, it in row.items()}


FORMS = {"numpy": np.array, "torch": torch.tensor, "lists": np.ndarray.tolist}


# With 3, 6 or 9 atoms, values per atom have the shape of a vector or a tensor.
@pytest.mark.parametrize("atoms", [1, 2, 3, 6, 9])
@pytest.mark.parametrize("form", FORMS)
def test_every_field_takes_the_element_that_is_drawn(form, atoms):
    row = structure(atoms)
    given = converted(row, FORMS[form])
    for seed in range(3):
        posed = RandomPose("o3", seed=seed)(given)
        assert_same(posed, by_hand(row, RandomPose("o3", seed=seed).draw()))
        assert [*map(type, posed.values())] == [*map(type, given.values())]
    assert_same(given, row)


def test_two_elements_in_turn_are_their_product():
    pose, row = RandomPose("o3", seed=0), structure()
    for _ in range(6):
        first, second = pose.draw(), pose.draw()
        assert_same(pose.apply(pose.apply(row, first), second), pose.apply(row, second @ first))


@pytest.mark.parametrize("atoms", [2, 3, 4])
@pytest.mark.parametrize("count", [1, 2, 3, 4])
@pytest.mark.parametrize("form", ["numpy", "torch", "lists", "ragged"])
def test_each_row_of_a_batch_gets_its_own_element(form, count, atoms):
    rows = [structure(atoms + n * (form == "ragged"), n) for n in range(count)]
    batch = {name: [row[name] for row in rows] for name in rows[0]}
    if form != "ragged":
        batch |= {k: FORMS[form](np.array(v)) for k, v in batch.items() if k != "name"}
    posed, twin = RandomPose("o3", seed=1)(batch), RandomPose("o3", seed=1)
    for n, row in enumerate(rows):
        assert_same({name: posed[name][n] for name in posed}, by_hand(row, twin.draw()))


@pytest.mark.parametrize("name", ["cell", "dipole", "forces", "stress", "charges", "pbc"])
def test_three_atoms_are_no_batch_of_three(name):
    row = structure(3)
    part = {"positions": row["positions"], name: row[name]}
    expected = by_hand(row, RandomPose("so3", seed=0).draw())
    assert_same(RandomPose("so3", seed=0)(part), {key: expected[key] for key in part})


@pytest.mark.parametrize("count", [1, 2, 3, 5])
@pytest.mark.parametrize("atoms", [2, 3, 7])
def test_flat_rows_alone_and_in_a_batch(count, atoms):
    rows = [structure(atoms, n) for n in range(count)]
    flat = {
        k: [row[k].ravel().tolist() for row in rows] for k in ("positions", "forces", "numbers")
    }
    posed, twin = RandomPose("so3", seed=0)(flat), RandomPose("so3", seed=0)
    for n, row in enumerate(rows):
        g = twin.draw()
        alone = twin.apply({name: values[n] for name, values in flat.items()}, g)
        for name in ("positions", "forces"):
            assert_allclose([posed[name][n], alone[name]], [(row[name] @ g.T).ravel()] * 2)


def test_a_batch_takes_known_elements():
    pose, points = RandomPose("so3", seed=0), np.random.default_rng(0).normal(size=(2, 5, 3))
    elements = np.stack([pose.draw(), pose.draw()])
    assert_allclose(pose.apply({"pos": points}, elements)["pos"], points @ elements.mT)
    assert_allclose(pose.apply({"pos": points}, elements[0])["pos"], points @ elements[0].T)
    with pytest.raises(InputError, match="2 elements for 1 row"):
        pose.apply({"pos": points[0]}, elements)


def test_the_frames_of_a_row_and_the_residues_of_a_protein_move_together():
    steps = np.random.default_rng(0).normal(size=(12, 1, 3))
    chain = np.cumsum(3.8 * steps / np.linalg.norm(steps, axis=2, keepdims=True), 0)
    protein = {"coords": chain + np.eye(4, 3), "aatype": np.arange(12)}
    frames = {"coords": np.random.default_rng(0).normal(size=(4, 6, 3)), "smiles": "C"}
    for row in (protein, frames):
        g = RandomPose("so3", seed=0).draw()
        assert_allclose(RandomPose("so3", seed=0)(row)["coords"], row["coords"] @ g.T)


def test_types_and_gradients_are_kept():
    points = torch.tensor(structure()["positions"], dtype=torch.float32, requires_grad=True)
    row = {"pos": points, "force": points.detach().bfloat16(), "dipole": np.ones(3, np.float16)}
    posed = RandomPose("o3").apply(row, MIRRORING)
    assert [it.dtype for it in posed.values()] == [it.dtype for it in row.values()]
    posed["pos"][:, 0].sum().backward()
    assert_allclose(points.grad, MIRRORING[[0] * 5], atol=1e-6)


@pytest.mark.parametrize("form", FORMS)
def test_whole_numbers_are_not_cut_off(form):
    points = np.arange(12).reshape(4, 3)
    posed = RandomPose("o3").apply({"pos": FORMS[form](points)}, MIRRORING)
    assert_allclose(posed["pos"], points @ MIRRORING.T, atol=1e-5)


@pytest.mark.parametrize("filler", [0.0, -1.0, -999.0, np.nan])
@pytest.mark.parametrize(("padded", "marks"), [(3, {}), (1, {"z": [1, 1, 1, 1, 1, 0]})])
@pytest.mark.parametrize("origin", ["stored", "centroid"])
def test_padding_stays_where_it_is(filler, padded, marks, origin):
    pose, bare = (
        RandomPose("o3", origin=origin),
        {k: structure()[k] for k in ("positions", "forces")},
    )

    def pad(row):
        return {k: np.vstack([v, np.full((padded, 3), filler)]) for k, v in row.items()} | marks

    assert_same(pose.apply(pad(bare), MIRRORING), pad(pose.apply(bare, MIRRORING)))


def test_the_centroid_stays_only_if_asked_and_without_a_cell():
    row, pose = structure(), RandomPose("o3", origin="centroid")
    assert_same(pose.apply(row, MIRRORING), by_hand(row, MIRRORING))
    start, centre = row["positions"], row["positions"].mean(0)
    posed = pose.apply(
        {"pos": start, "pos_relaxed": start + 1, "cell": np.zeros((3, 3))}, MIRRORING
    )
    assert_allclose(posed["pos"], (start - centre) @ MIRRORING.T + centre)
    assert_allclose(posed["pos_relaxed"], (start + 1 - centre) @ MIRRORING.T + centre)


@pytest.mark.parametrize("shape", [(3,), (1, 3), (5, 3), (3, 3), (9,), (6,), (15,), (5, 3, 3)])
def test_what_could_turn_must_be_named(shape):
    row = {"pos": structure()["positions"], "q": np.random.default_rng(1).normal(size=shape)}
    with pytest.raises(InputError, match=r"'q'.*fields=\{'q': 'vector'\}.*'scalar'"):
        RandomPose("so3")(row)
    assert RandomPose("so3", fields={"q": "scalar"})(row)["q"] is row["q"]
    kind = "tensor" if shape == (6,) else "vector"
    assert not np.allclose(RandomPose("so3", fields={"q": kind})(row)["q"], row["q"])


def test_plain_fields_need_no_naming():
    plain = {
        "symbols": ["O", "H", "H"],
        "id": "1e5",
        "date": "2020-01-02",
        "tags": [0, 1, 2],
        "fixed": [True, False, True],
        "masses": [16.0, 1.01, 1.01],
        "harmonic_oscillator_frequencies": [1671.4, 3803.6, 3907.7],
        "elements_ratios": [0.2, 0.3, 0.5],
        "dimension_types": [1, 1, 0],
        "edge_index": [[0, 0, 1], [1, 2, 2]],
        "edge_attr": np.eye(3),
        "colors": np.full((3, 3), 0.5),
        "y": np.full((1, 19), 0.5),
        "magnetic_moments": [0.1, 0.2, 0.3],
        "edge_weight": [0.1, 0.2, 0.3],
        "x": np.full((3, 9), 0.5),
        "z": [8, 1, 1],
        "q": np.full((3, 1), 0.5),
        "k_points": [[0.5, 0.5, 0.0]],
        "mesh": "4 4 1",
        "stress": [],
        "dipole": 1.85,
        "forces": None,
    }
    posed = RandomPose("o3")({"pos": structure(3)["positions"], **plain})
    assert [name for name, value in plain.items() if posed[name] is not value] == []


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("center_of_charge", (3,)),
        ("bond_vectors", (4, 3)),
        ("field_gradient", (5, 3, 3)),
        ("dipole_derivatives", (15, 3)),
        ("dielectric_constant", (3, 3)),
        ("F", (3, 3)),
        ("polarizability", (6,)),
        ("edge_attr", (8, 3)),
        ("label", (3,)),
    ],
)
def test_a_familiar_word_does_not_settle_another_quantity(name, shape):
    row = {"pos": structure()["positions"], name: np.random.default_rng(1).normal(size=shape)}
    with pytest.raises(InputError, match=f"'{name}' has the shape"):
        RandomPose("so3")(row)


def test_an_atom_on_the_diagonal_is_no_padding():
    row = {"pos": np.array([[2.0, 2, 2], [0, 0, 0], [1, 2, 3], [100, 100, 100]]), "z": [0, 0, 1, 1]}
    centre, posed = row["pos"].mean(0), RandomPose("o3", origin="centroid").apply(row, MIRRORING)
    assert_allclose(posed["pos"], (row["pos"] - centre) @ MIRRORING.T + centre)


@pytest.mark.parametrize(
    "shapes",
    [
        {"pos": (3, 6), "z": (6,)},
        {"pos": (3, 4), "z": (3,)},
        {"points": (600, 9), "colors": (600, 3)},
        {"forces": (5, 3), "charges": (5,)},
        {"pos": (3, 5, 3), "cell": (3, 3), "energy": (3,)},
    ],
)
def test_what_only_looks_like_a_batch_takes_one_element(shapes):
    row = {k: np.random.default_rng(0).uniform(1, 2, it).tolist() for k, it in shapes.items()}
    options = {"seed": 0, "fields": {"points": "positions"}}
    assert RandomPose("so3", **options)(row) == RandomPose("so3", **options, batched=False)(row)


def test_a_shape_that_fits_both_a_row_and_a_batch_must_be_settled():
    values = {"pos": np.random.default_rng(0).normal(size=(5, 6)), "label": np.arange(5)}
    with pytest.raises(InputError, match="batched=True or batched=False"):
        RandomPose("so3", fields={"pos": "positions"})(values)
    posed = RandomPose("o3", batched=True).apply(values, MIRRORING)["pos"]
    assert_allclose(posed.reshape(-1, 3), values["pos"].reshape(-1, 3) @ MIRRORING.T)


def test_a_table_is_a_batch():
    rows, twin = [structure(3, 0), structure(4, 1)], RandomPose("o3", seed=0)
    posed = RandomPose("o3", seed=0)(pd.DataFrame(rows, index=[7, 3]))
    for index, row in zip((7, 3), rows, strict=True):
        assert_same(posed.loc[index].to_dict(), by_hand(row, twin.draw()))


def test_a_permutation_reorders_elements_in_text_and_asks_about_bonds():
    row, pose = (
        {"pos": np.eye(3), "atoms": "HClO", "symbols": "['H', 'Cl', 'O']"},
        RandomPose("permutation"),
    )
    posed = pose.apply(row, [2, 0, 1])
    assert (posed["atoms"], posed["symbols"]) == ("ClOH", "['Cl', 'O', 'H']")
    with pytest.raises(InputError, match="'bonds' may hold the numbers of atoms"):
        pose(row | {"bonds": [[0, 2], [1, 2]]})


def test_values_spread_over_columns_or_written_as_text():
    row, g = structure(2), MIRRORING
    turned = by_hand(row, g)

    def wide(it):
        points = {
            f"{a}{n}": p[i] for n, p in enumerate(it["positions"]) for i, a in enumerate("xyz")
        }
        parts = zip(("xx", "yy", "zz", "yz", "zx", "xy"), it["stress"], strict=True)
        return {
            **points,
            **dict(zip(("dipole x", "dipole y", "dipole z"), it["dipole"], strict=True)),
            **dict(zip("uvw", it["torque"], strict=True)),
            **dict(zip(("cell_a", "cell_b", "cell_c"), it["cell"], strict=True)),
            **{f"stress_{part}": value for part, value in parts},
        }

    assert_same(
        RandomPose("o3", fields={"u,v,w": "pseudovector"}).apply(wide(row), g), wide(turned)
    )
    texts = {"pos": str(row["positions"].tolist()), "dipole": " ".join(map(str, row["dipole"]))}
    posed = RandomPose("o3").apply(texts, g)
    assert_allclose(eval(posed["pos"]), turned["positions"])
    assert_allclose([*map(float, posed["dipole"].split())], turned["dipole"])


def test_nested_records_as_pymatgen_writes_them():
    row = structure()
    sites = [
        {
            "species": [{"element": "H", "occu": 1}],
            "abc": abc,
            "xyz": xyz,
            "properties": {"forces": f},
        }
        for abc, xyz, f in zip(
            *(row[k].tolist() for k in ("frac_coords", "positions", "forces")), strict=True
        )
    ]
    lattice = {
        "matrix": row["cell"].tolist(),
        **dict.fromkeys(("a", "b", "c", "alpha", "beta", "gamma"), 70.0),
    }
    given = {"structure": {"lattice": lattice, "sites": sites}, "energy": 1.0}
    before = deepcopy(given)
    posed, turned = RandomPose("o3").apply(given, MIRRORING)["structure"], by_hand(row, MIRRORING)
    assert_allclose(posed["lattice"]["matrix"], turned["cell"])
    assert_allclose([it["xyz"] for it in posed["sites"]], turned["positions"])
    assert_allclose([it["properties"]["forces"] for it in posed["sites"]], turned["forces"])
    assert [it["abc"] for it in posed["sites"]] == row["frac_coords"].tolist()
    assert given == before


@pytest.mark.parametrize("named", ["positions", "fractional"])
@pytest.mark.parametrize("cartesian", [True, False])
def test_a_flag_says_row_by_row_whether_the_coordinates_are_fractions(named, cartesian):
    row = {"coords": np.eye(3), "lattice": np.eye(3), "cartesian": cartesian}
    posed = RandomPose("o3", fields={"coords": named}).apply(row, MIRRORING)
    assert_allclose(posed["coords"], MIRRORING.T if cartesian else np.eye(3))


def test_a_record_for_each_atom():
    atoms = [{"element": "H", "x": x, "y": y, "z": z} for x, y, z in np.eye(4, 3).tolist()]
    posed = RandomPose("o3", fields={"atoms": "positions"}).apply({"atoms": atoms}, MIRRORING)
    assert_allclose([[it[a] for a in "xyz"] for it in posed["atoms"]], np.eye(4, 3) @ MIRRORING.T)


@dataclass(frozen=True)
class Frozen:
    pos: np.ndarray
    energy: float


def test_other_containers_keep_their_type():
    points, pose = structure()["positions"], RandomPose("o3")
    Named, turned = namedtuple("Named", "pos energy"), points @ MIRRORING.T
    for row in (Frozen(points, 1.0), Named(points, 1.0), pd.Series({"pos": points, "energy": 1.0})):
        posed = pose.apply(row, MIRRORING)
        assert (type(posed), posed.energy, row.pos is points) == (type(row), 1.0, True)
        assert_allclose(posed.pos, turned)
    assert_allclose(pose.apply(MappingProxyType({"R": points}), MIRRORING)["R"], turned)
    assert_allclose(pose.apply(points, MIRRORING), turned)
    assert_allclose(pose.apply((points, 3), MIRRORING)[0], turned)
    assert_allclose(pose.apply([{"xyz": points.T}] * 2, MIRRORING)[1]["xyz"], turned.T)


def test_a_mesh_keeps_its_normals_outward():
    points, faces = structure()["positions"], np.array([[0, 1, 2], [1, 3, 4]])

    def normals(mesh):
        a, b, c = mesh["vertices"][mesh["faces"]].swapaxes(0, 1)
        return np.cross(b - a, c - a)

    mesh = {"vertices": points, "faces": faces}
    assert_allclose(normals(RandomPose("o3").apply(mesh, MIRRORING)), normals(mesh) @ MIRRORING.T)
    oriented = np.hstack([points, points / np.linalg.norm(points, axis=1, keepdims=True)])
    posed = RandomPose("o3").apply({"points": oriented}, MIRRORING)["points"]
    assert_allclose(posed.reshape(-1, 3), oriented.reshape(-1, 3) @ MIRRORING.T)


def test_the_lengths_of_a_box_become_vectors_only_if_asked():
    row = {"pos": structure()["positions"], "box": [4.0, 5.0, 6.0]}
    with pytest.raises(InputError, match="'box' may be the lengths of a cell"):
        RandomPose("so3")(row)
    posed = RandomPose("o3", fields={"box": "cell"}).apply(row, MIRRORING)
    assert_allclose(posed["box"], np.diag(row["box"]) @ MIRRORING.T)


@pytest.mark.parametrize("atoms", [3, 6])
@pytest.mark.parametrize("form", FORMS)
def test_a_permutation_moves_all_that_an_atom_has(form, atoms):
    row = structure(atoms) | {"symbols": list("HCNOFP"[:atoms]), "edge_index": np.array([[0], [2]])}
    pose = RandomPose("permutation", seed=3)
    places = pose.draw(row)
    former = np.argsort(places)
    assert (places != former).any() or atoms == 3
    own = ("positions", "forces", "born_charges", "frac_coords", "charges", "magmoms", "numbers")
    lines = (3 * former[:, None] + np.arange(3)).ravel()
    expected = row | {name: np.array(row[name])[former] for name in (*own, "symbols")}
    expected |= {"hessian": row["hessian"][lines][:, lines], "edge_index": places[[[0], [2]]]}
    assert_same(RandomPose("permutation", seed=3)(converted(row, FORMS[form])), expected)


def test_rows_of_any_names_and_shapes_are_posed_or_refused_with_a_reason():
    rng, outcomes = np.random.default_rng(0), set()
    names = ["pos", "x", "y", "z", "cell", "forces", "stress", "hessian", "edge_index", "faces"]
    names += ["batch", "ptr", "image", "mask", "q"]
    odd = [None, 1, "", "1 2 3", "[]", [], [[1, 2], [3]], ["H"], 10**30]
    for number in range(600):
        row = {}
        for name in [*rng.choice(names, 3), "pos"][: 3 + number % 2]:
            array = 2 * rng.normal(size=rng.choice([0, 1, 2, 3, 3, 3, 6], rng.integers(1, 4)))
            forms = [array, array.astype(int).tolist(), odd[rng.integers(len(odd))]]
            row[str(name)] = forms[rng.integers(3)]
        try:
            outcomes.add(
                type(RandomPose(str(rng.choice(["o3", "o2", "permutation"])), seed=0)(row))
            )
        except InputError as error:
            outcomes.add(type(error))
    assert outcomes == {dict, InputError}


@pytest.mark.parametrize(
    ("group", "options", "row", "message"),
    [
        ("so4", {}, {}, "Unknown group 'so4'"),
        ("so2-axis", {}, {}, "needs a direction"),
        ("so3", {"axis": [0, 0, 1]}, {}, "goes with a group such as"),
        (["c4", "so3"], {}, {}, "different dimensions"),
        ("so3", {"fields": {"a": "vektor"}}, {}, "Did you mean 'vector'"),
        ("so3", {"seed": -1}, {}, "whole number"),
        ("so3", {}, "text", "not a str"),
        ("so3", {}, {"smiles": "C", "gap": 1.0}, "None of the fields 'smiles' and 'gap' moves"),
        ("so3", {}, {"cif": "a\nb\nc\nd\n", "dipole": [1.0, 0, 0]}, "structure as text"),
        ("so3", {}, {"frac_coords": np.eye(3), "dipole": [1.0, 0, 0]}, "has no pose"),
        ("so3", {"fields": {"y": "tensor"}}, {"pos": np.eye(3), "y": [1.0, 2]}, "not 3 x 3"),
        ("so3", {}, {"pos": np.eye(3), "forces": [[1.0, 2, 3], [1.0]]}, "unequal lengths"),
        ("so3", {}, {"image": np.ones((8, 8)), "label": 1}, "group does not act"),
        ("d4", {}, {"pos": structure()["positions"], "e": 1.0}, "points in space"),
    ],
)
def test_bad_input_is_one_clear_error(group, options, row, message):
    with pytest.raises(InputError, match=message):
        RandomPose(group, **options)(row)


def test_the_element_that_a_copy_records_is_left_alone():
    row = {"positions": np.ones((5, 3)), "applied_pose": np.eye(3), "applied_pose_2": np.eye(3)}
    posed = RandomPose("so3", seed=0)(row)
    assert not np.allclose(posed["positions"], 1)
    assert all(np.array_equal(posed[name], np.eye(3)) for name in list(row)[1:])
