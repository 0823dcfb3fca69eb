"""What a format declares beats a guess, and each format is read as its users write it."""

import base64
import json
import pickle

import ase.db
import lmdb
import numpy as np
import pandas as pd
import pytest
import trimesh
from ase import Atoms
from ase.build import molecule
from ase.calculators.singlepoint import SinglePointCalculator
from scipy.spatial.transform import Rotation

from symaudit.tasks.loading import DataOptions, load, resolve

from .writers import codes, put, saved, write_files

WATER = molecule("H2O").positions @ Rotation.from_rotvec([0.3, 0.5, 0.7]).as_matrix()
CELL = np.diag([10.0, 12, 20])
RNG = np.random.default_rng(0)


def xyz(comment, first=("O", "H", "H"), points=WATER, more=""):
    lines = [f"{name} {x} {y} {z}{more}" for name, (x, y, z) in zip(first, points, strict=True)]
    return "\n".join([str(len(lines)), comment, *lines, ""]) * 2


@pytest.fixture
def one(tmp_path, read):
    def one(name, content, **options):
        put(tmp_path / name, content)
        return read(tmp_path / name, **options)

    return one


def test_a_small_molecule_in_a_box_is_not_in_fractions(one, parquet, read):
    table = parquet(
        {"pos": [WATER.tolist()] * 2, "z": [[8, 1, 1]] * 2, "cell": [CELL.tolist()] * 2}
    )
    for loaded in (one("a.xyz", xyz('Lattice="10 0 0 0 12 0 0 0 20"')), read(table)):
        np.testing.assert_allclose(loaded.sample.data.positions[:3], WATER)
        assert codes(loaded) == []
    forced = read(table, coordinates="fractional")
    np.testing.assert_allclose(forced.sample.data.positions[:3], WATER @ CELL)
    assert codes(forced) == ["implausible_bonds"]


def test_the_guess_of_fractions_can_be_overridden(parquet, read):
    points = (WATER / 3 + 0.5).tolist()
    table = parquet(
        {"pos": [points] * 2, "z": [[8, 1, 1]] * 2, "cell": [(4 * np.eye(3)).tolist()] * 2}
    )
    assert "--coordinates cartesian" in read(table).warnings[0].message
    assert read(table, coordinates="cartesian").sample.data.positions[:3].tolist() == points


def test_other_columns_do_not_rival_those_of_the_format(one):
    comment = "Properties=species:S:1:pos:R:3:coords:R:3:mtt::z:I:1 image=3 n=2"
    data = one("a.xyz", xyz(comment, more=" 1 2 3 6")).sample.data
    assert (data.positions[:3].tolist(), data.species.tolist()) == (WATER.tolist(), [8, 1, 1] * 2)


@pytest.mark.parametrize("keys", ['PBC="F F F" LATTICE', 'Pbc="F F F" lattice'])
def test_the_keys_of_extended_xyz_in_any_case(one, keys):
    loaded = one("a.xyz", xyz(f'{keys}="9 0 0 0 9 0 0 0 9" PROPERTIES=Species:S:1:Pos:R:3'))
    assert (loaded.sample.data.kind, loaded.sample.data.positions[:3].tolist()) == (
        "molecule",
        WATER.tolist(),
    )


@pytest.mark.parametrize("name", ["REF_virials", "dft_stresses", "polarizabilities"])
def test_a_plural_names_the_kind_of_a_label(one, name):
    loaded = one("a.xyz", xyz(f'{name}="1 2 3 2 4 5 3 5 6"'), labels=[name])
    assert loaded.sample.labels[0].kind == "tensor"


@pytest.mark.parametrize("comment", ["Atoms. Timestep: 0", "", "Properties=species:S:1:pos:R:3"])
def test_types_are_not_elements(one, comment):
    loaded = one("a.xyz", xyz(comment, "211"))
    assert loaded.sample.data.species is None
    option = loaded.warnings[0].message.split("--column ")[1].rstrip(".")
    assert one("a.xyz", xyz(comment, "211"), columns=[option]).sample.data.species[0] == 2


def test_types_that_were_written_as_elements_are_not_audited_in_silence(one):
    content = xyz("", ["He", "H", "Li"])
    assert codes(one("a.xyz", content)) == ["implausible_elements"]
    assert one("a.xyz", content, columns=["species=none"]).sample.data.kind == "point-cloud"


@pytest.mark.parametrize(("scale", "word"), [(14, "13.6"), (0.1, "0.0969"), (1.8897, "bohr")])
def test_bonds_that_cannot_be(one, scale, word):
    [warning] = one("a.xyz", xyz("", points=WATER * scale)).warnings
    assert warning.code == "implausible_bonds" and word in warning.message


def test_a_bond_across_the_edge_of_the_cell_is_a_bond(one):
    assert (
        codes(one("a.xyz", xyz('Lattice="10 0 0 0 12 0 0 0 20"', points=WATER % np.diag(CELL))))
        == []
    )


def structure(mixed=False, **site):
    species = [{"element": "Mg", "occu": 0.4}] * mixed + [{"element": "Os", "occu": 0.6}]
    sites = [
        {"species": species, "abc": [0, 0, 0], "xyz": [0.0, 0, 0]},
        {"species": [{"element": "O", "occu": 1}], "abc": [0.5] * 3, "xyz": [1.5] * 3},
    ]
    sites = [{key: value for key, value in each.items() if site.get(key, True)} for each in sites]
    return {
        "@class": "Structure",
        "charge": None,
        "lattice": {"matrix": (3 * np.eye(3)).tolist()},
        "sites": sites,
    }


def check_structures(loaded, rows):
    data = loaded.sample.data
    assert (data.kind, data.species.tolist()) == ("periodic", [76, 8] * rows)
    assert data.positions.tolist() == [[0] * 3, [1.5] * 3] * rows


@pytest.mark.parametrize("xyz", [True, False])
@pytest.mark.parametrize("stored", ["json", "parquet", "printed", "json text"])
def test_pymatgen_with_mixed_sites(one, parquet, read, stored, xyz):
    rows = [
        {"@class": "AB"[n % 2], "structure": structure(n > 1, xyz=xyz), "energy": n + 0.5}
        for n in range(4)
    ]
    frame = pd.DataFrame(rows)
    if stored == "json":
        loaded = one("a.json", json.dumps({"entries": rows}))
    elif stored == "parquet":
        loaded = read(parquet(frame.to_dict("list")))
    elif stored == "printed":
        loaded = one("a.csv", frame.to_csv().replace("3.0", "np.float64(3.0)"))
    else:
        loaded = one("a.csv", frame.assign(structure=frame.structure.map(json.dumps)).to_csv())
    check_structures(loaded, 4)
    assert ([label.name for label in loaded.sample.labels], codes(loaded)) == (
        ["energy"],
        ["mixed_sites"],
    )


def test_a_constant_is_no_label(parquet, read, m):
    loaded = read(parquet({"pos": m.pos, "class": ["entry"] * 12, "energy": m.energies}))
    assert loaded.sample.labels[0].name == "energy"


@pytest.mark.parametrize("frames", [lambda rows: dict(zip("ab", rows, strict=True)), list])
def test_rows_under_the_id_of_their_material(one, frames):
    document = {f"mp-{n}": frames([{"structure": structure()}] * 2) for n in range(8)}
    loaded = one("a.json", json.dumps(document))
    check_structures(loaded, 16)
    assert loaded.sample.units.tolist() == np.repeat(range(8), 2).tolist()


def test_json_with_a_key_for_each_split(one):
    content = json.dumps({"train": [structure()] * 3, "test": {"x": structure(), "y": structure()}})
    check_structures(one("a.json", content), 3)
    check_structures(one("a.json", content, split="test"), 2)


def cif(sites, tags="label fract_x fract_y fract_z", above=""):
    lengths = [f"_cell_length_{axis} 4" for axis in "abc"]
    return "\n".join(
        ["data_x", above, *lengths, "loop_", *(f"_atom_site_{t}" for t in tags.split()), *sites, ""]
    )


@pytest.mark.parametrize(
    ("text", "species"),
    [
        (cif(["Fe1 . 0.5 .", "O1 .25 . ."]), [26, 8]),
        (cif(["Wat1 0 0.5 0", "OW2 0.25 0 0"]), [8, 8]),
        (cif(["CA1 0 0.5 0", "HO2 0.25 0 0"], above="_chemical_formula_sum 'C H2 O'"), [6, 1]),
        (cif(["CA1 0 0.5 0", "HO2 0.25 0 0"]), [20, 67]),
        (cif(["Ca1 0 0.5 0", "Si2 0.25 0 0"], above="_chemical_formula_sum 'SI CA'"), [20, 14]),
        (
            cif(
                ["'0.35Fe + 0.65Os' 0 0.5 0", "'O' 0.25 0 0"], "type_symbol fract_x fract_y fract_z"
            ),
            [76, 8],
        ),
        (
            cif(
                ["Fe 0 0.5 0 0.3", "Os 0 0.5 0 0.7", "O 0.25 0 0 1"],
                "label fract_x fract_y fract_z occupancy",
            ),
            [76, 8],
        ),
        (
            cif(
                ["Fe 0 0.5 0", "O 0.25 0 0"],
                above="_a 1\n_a 2\n_b\n;\ndata_y\n_atom_site_fract_x\n;",
            ),
            [26, 8],
        ),
        (
            cif(["Fe 0 0.5 0", "O 0.25 0 0"])
            .replace("_site_", "_site.")
            .replace("_cell_", "_cell."),
            [26, 8],
        ),
    ],
)
def test_cif(one, text, species):
    data = one("a.cif", text).sample.data
    assert (data.species.tolist(), data.positions.tolist()) == (species, [[0, 2, 0], [1, 0, 0]])


def poscar(scale="1.0", names="Os O\n", mode="Direct", second="0.5 0.5 0.5", side=3):
    cell = f"{side} 0 0\n0 {side} 0\n0 0 {side}"
    return f"any title\n{scale}\n{cell}\n{names}1 1\n{mode}\n0 0 0 T T F\n{second} F F F\n"


@pytest.mark.parametrize(
    "text",
    [
        poscar("2.0", mode="cartesian", second=".75 .75 .75", side=1.5),
        poscar("-27", side=1),
        poscar(mode="Selective dynamics\nDirect"),
        poscar(names="Os_pv/2a3b4c O/9f8e ! hashed\n"),
        poscar(names="").replace("any title", "Os O"),
        poscar().replace("\n", "\r\n") + "\n0.1 0 0\n0 0 0\n",
    ],
)
@pytest.mark.parametrize("name", ["POSCAR", "mp-1_CONTCAR", "POSCAR.7"])
def test_poscar(one, parquet, read, text, name):
    data = one(name, text).sample.data
    assert (data.kind, data.species.tolist()) == ("periodic", [76, 8])
    np.testing.assert_allclose(data.positions, [[0] * 3, [1.5] * 3])
    np.testing.assert_array_equal(
        read(parquet({"text": [text]})).sample.data.positions, data.positions
    )


def test_the_elements_of_an_old_poscar_are_in_its_potcar(tmp_path, read, refusal):
    old = poscar(names="").replace("any title", "POSCAR")
    assert "names no elements" in refusal(write_files(tmp_path, {"POSCAR": old}))
    put(tmp_path / "POTCAR", " TITEL  = PAW_PBE Os_pv 20Jan2003\n TITEL  = PAW_PBE O 08Apr2002\n")
    check_structures(read(tmp_path), 1)


@pytest.mark.parametrize(
    ("path", "key"), [("{}.vasp", "{}.vasp"), ("{}.vasp", "{}"), ("{}/CONTCAR", "{}")]
)
@pytest.mark.parametrize("header", ["", "id,gap\n"])
def test_id_prop_gives_the_targets(tmp_path, read, path, key, header):
    stored = {path.format(n): poscar() for n in (1, 2, 3, 4)} | {
        f"{n}/POSCAR": "x" for n in (1, 2) if "/" in path
    }
    stored["id_prop.csv"] = header + "".join(f"{key.format(n)},{n}.5\n" for n in (4, 1, 3))
    loaded = read(write_files(tmp_path, stored))
    np.testing.assert_array_equal(loaded.sample.labels[0].values, [1.5, np.nan, 3.5, 4.5])


@pytest.mark.parametrize("name", ["a.aselmdb", "a.json", "a.db"])
def test_the_databases_of_ase(tmp_path, read, name):
    with ase.db.connect(tmp_path / name) as rows:
        for number in range(5):
            atoms = Atoms("OHH", WATER, cell=CELL, pbc=[True, True, False])
            atoms.calc = SinglePointCalculator(atoms, energy=number + 0.5, forces=-WATER)
            rows.write(atoms, data={"sid": number // 2}, gap=2.5)
    ase.db.connect(tmp_path / name).delete([2])
    loaded = read(tmp_path / name, labels=["energy", "forces", "gap"])
    energy, forces, _ = loaded.sample.labels
    assert (energy.values.tolist(), forces.values[:3].tolist()) == (
        [0.5, 2.5, 3.5, 4.5],
        (-WATER).tolist(),
    )
    assert (loaded.sample.units.tolist(), loaded.sample.data.pbc.sum()) == ([0, 1, 1, 2], 8)


def test_two_samples_of_one_lmdb_file_at_once_and_one_that_is_cut_off(tmp_path, refusal):
    with ase.db.connect(path := tmp_path / "a.aselmdb") as rows:
        for _ in range(140):
            rows.write(Atoms("OHH", WATER))
    [target] = resolve(str(path), options := DataOptions(rows=70))
    first = load(target, options).row_numbers
    both = load(target, options, without=first, after_first=True)
    assert sorted(both.row_numbers) == list(range(140))
    put(tmp_path / "b.aselmdb", path.read_bytes()[:20_000])
    assert "b.aselmdb is cut off" in refusal(tmp_path / "b.aselmdb")


def test_pickles_in_lmdb_are_not_loaded(tmp_path, refusal):
    with (
        lmdb.open(str(tmp_path / "a.aselmdb"), subdir=False) as store,
        store.begin(write=True) as rows,
    ):
        rows.put(b"0", pickle.dumps({}))
    assert "holds pickles" in refusal(tmp_path / "a.aselmdb")


@pytest.mark.parametrize("raw", [False, True])
def test_deepmd(tmp_path, read, raw):
    frames = WATER + RNG.normal(0, 0.01, (4, 3, 3))
    stored = {"a/type.raw": "1\n0\n0\n", "a/type_map.raw": "H O\n"}
    for name, values in {
        "coord": frames,
        "force": -frames,
        "box": [CELL] * 4,
        "energy": np.arange(4) + 0.5,
    }.items():
        lines = np.reshape(values, (4, -1))
        stored[f"a/{name}.raw"] = saved(lambda stream, lines=lines: np.savetxt(stream, lines))
        for part in range(2 * (not raw)):
            stored[f"a/set.00{part}/{name}.npy"] = saved(
                lambda s, v=lines[2 * part :][:2]: np.save(s, v)
            )
    loaded = read(write_files(tmp_path, stored))
    data = loaded.sample.data
    assert (data.kind, data.species.tolist(), codes(loaded)) == ("periodic", [8, 1, 1] * 4, [])
    assert loaded.sample.labels[0].values.tolist() == [0.5, 1.5, 2.5, 3.5]
    np.testing.assert_array_equal(
        read(tmp_path, labels=["forces"]).sample.labels[0].values, -data.positions
    )
    np.testing.assert_array_equal(data.positions, frames.reshape(-1, 3))
    put(tmp_path / "a/nopbc", "")
    (tmp_path / "a/type_map.raw").unlink()
    loaded = read(tmp_path)
    assert (loaded.sample.data.kind, codes(loaded)) == ("point-cloud", ["atom_types"])


TRIANGLE = [[1.5, 2, 3], [4, 5, 6], [7, 8, 10]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.obj",
            "v 1.5 2 3 1 0 0\nvn 0 0 1\nv 4 5 \\\r\n 6\nv\t7 8 10\n"
            "usemtl a\nf -3 -2 -1\nusemtl b\nf 1//1 2//1 3//1\n",
        ),
        (
            "a.off",
            "COFF\n# a comment\n\n3 1 0\n1.5 2 3 9 9 9\n\n4 5 6 9 9 9\n7 8 10 9 9 9\n4 0 1 2 0\n",
        ),
        ("a.pts", "2\n1.5 2 3 -40 9 9 9\n4 5 6 -40 9 9 9\n1\n7 8 10 -40 9 9 9\n"),
        ("a.txt", "//X,Y,Z\n1.5,2,3\n4,5,6\n7,8,10"),
        ("a.txt", "Scan 1\nx;y;z\n1,5;2;3\n4;5;6\n\n7;8;10\n"),
        ("a.asc", "1,5 2,0 3,0\n4,0 5,0 6,0\n7,0 8,0 10,0\n"),
        ("a.xyz", "3\n1.5 2 3\n4 5 6\n7 8 10\n"),
        ("a.xyz", "3\n\n1.5 2 3\n4 5 6\n7 8 10\n"),
        ("a.pts", "//R Z Y X\n9 3 2 1.5\n9 6 5 4\n9 10 8 7\n"),
        ("a.xyz", "3\n\nC 6.0 1.5 2 3\nO 8.0 4 5 6\nH 1.0 7 8 10\n"),
        ("a.xyz", "3\nLattice=[[9,0,0], [0,9,0], [0,0,9]]\nC 1.5 2 3\nO 4 5 6\nH 7 8 10\n"),
        ("a.xyz", "3\nProperties=element:S:1:pos:R:3\nC 1.5 2 3\nO 4 5 6\nH 7 8 10\n"),
        ("a.pts", "1 1.5 2 3\n2 4 5 6\n3 7 8 10\n"),
        ("a.xyz", "x y z\n1.5 2 3\n4 5 6\n7 8 10\n"),
    ],
)
def test_points_as_text(one, name, text):
    assert one(name, text).sample.data.positions.tolist() == TRIANGLE


def test_text_that_may_be_other_numbers_is_refused(tmp_path, refusal):
    assert "only whole numbers" in refusal(write_files(tmp_path, {"a.txt": "0 1 2\n1 4 5\n"}))
    assert "a matrix" in refusal(write_files(tmp_path, {"a.asc": "ncols 30\n" + "1.5 " * 30}))
    assert "x may not be the first" in refusal(
        write_files(tmp_path, {"a.txt": "0 1.5 2 3\n1 4 5 6\n"})
    )


def test_a_scene_places_each_mesh_by_its_nodes(tmp_path, read):
    turn = trimesh.transformations.rotation_matrix(1, [1, 2, 3], [1, 0, 0])
    stretch, scene = np.diag([2.0, 1, 1, 1]), trimesh.Scene()
    scene.graph.update("parent", matrix=turn)
    shape = trimesh.Trimesh(TRIANGLE, [[0, 1, 2]], process=False)
    scene.add_geometry(shape, "child", "shape", "parent", stretch)
    scene.graph.update("again", geometry="shape")
    expected = [*trimesh.transform_points(TRIANGLE, turn @ stretch), *TRIANGLE]
    for stored in ({"a.glb": scene.export(file_type="glb")}, scene.export(file_type="gltf")):
        points = read(write_files(tmp_path, stored)).sample.data.positions
        np.testing.assert_allclose(
            sorted(points.tolist()), sorted(np.array(expected).tolist()), atol=1e-5
        )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"buffers": [{"uri": "../mine.bin", "byteLength": 4}]}, "no .bin file of the dataset"),
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "without mesh compression"),
    ],
)
def test_a_scene_that_is_not_read(tmp_path, refusal, change, cause):
    put(tmp_path / "mine.bin", bytes(4))
    source = write_files(
        tmp_path / "set", {"a.gltf": json.dumps({"asset": {"version": "2.0"}} | change)}
    )
    assert cause in refusal(source)


@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        ((28, 28, 28), "volume"),
        ((1, 16, 24, 20), "volume"),
        ((13, 64, 64), "image"),
        ((16, 16, 200), "image"),
    ],
)
def test_volumes_are_not_images_of_many_channels(tmp_path, read, shape, kind):
    np.savez(tmp_path / "a.npz", train_images=RNG.integers(0, 256, (3, *shape), np.uint8))
    loaded = read(tmp_path)
    assert (loaded.sample.data.kind, loaded.rows_used) == (kind, 3)
    if len(shape) == 3:
        assert read(tmp_path, columns=["image=train_images"]).sample.data.kind == "image"


def test_an_id_that_looks_like_a_number_is_a_name(tmp_path, read):
    stored = {"1.1.vasp": poscar(), "1.10.vasp": poscar(), "id_prop.csv": "1.10,7.5\n1.1,2.5\n"}
    assert read(write_files(tmp_path, stored)).sample.labels[0].values.tolist() == [2.5, 7.5]


def test_ply_with_faces_of_several_sizes(one):
    header = "ply\nformat binary_big_endian 1.0\nelement vertex 3\n"
    header += "".join(f"property float32 {axis}\n" for axis in "xyz")
    header += "element face 2\nproperty list uchar uchar vertex_indices\nend_header\n"
    content = (
        header.encode()
        + np.array(TRIANGLE, ">f4").tobytes()
        + bytes([3, 0, 1, 2, 4, 0, 1, 2, 0, 10])
    )
    assert one("a.ply", content).sample.data.positions.tolist() == TRIANGLE


def test_a_quantized_fan_under_a_camera(one):
    stored = np.array([[0, 51, 255, 0], [255, 0, 0, 0], [0, 0, 102, 0]], np.uint8)
    uri = f"data:application/octet-stream;base64,{base64.b64encode(stored).decode()}"
    scene = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [
            {"camera": 0, "children": [1], "translation": [1, 0, 0]},
            {"mesh": 0, "scale": [5, 5, 5]},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 6}] * 2}],
        "accessors": [
            {"bufferView": 0, "componentType": 5121, "normalized": True, "count": 3, "type": "VEC3"}
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 12, "byteStride": 4}],
        "buffers": [{"uri": uri, "byteLength": 12}],
    }
    points = one("a.gltf", json.dumps(scene)).sample.data.positions
    np.testing.assert_allclose(points, [[1, 1, 5], [6, 0, 0], [1, 0, 2]])


def test_the_time_of_each_hit_does_not_cut_up_its_event(one):
    lines = [f"{n // 3},{n}.5,{n},{n % 2},{n % 5}" for n in range(12)]
    loaded = one("a.csv", "\n".join(["event_id,time,x,y,z", *lines, ""]))
    assert loaded.sample.data.sizes.tolist() == [3] * 4
