"""A small dataset in the schema of each of 28 datasets on the Hub, read with no options."""

import io
import json
import zipfile

import h5py
import numpy as np
import pyarrow as pa
import pytest
import yaml

from symaudit.tasks.loading import DataOptions, load, resolve

ROWS = range(12)
CELL = [[9.0, 0, 0], [1, 8, 0], [0, 2, 7]]
STRESS = [[1.0, 2, 3], [2, 4, 5], [3, 5, 6]]
F32, F32_2D = pa.list_(pa.float32()), pa.list_(pa.list_(pa.float32()))
PAIRS = [row // 2 for row in ROWS]


@pytest.fixture
def repo(parquet, tmp_path):
    """The wanted columns go to `train`, or the only split; any other gets just one row."""

    def repo(columns, splits=("train",), configs=("default",), others=None, **settings):
        declared = []
        for config, content in (dict.fromkeys(configs, columns) | (others or {})).items():
            files = [{"split": split, "path": f"{config}/{split}-*"} for split in splits]
            declared.append({"config_name": config, "data_files": files})
            for split in splits:
                rows = None if split == "train" or len(splits) == 1 else 1
                cut = {name: values[:rows] for name, values in content.items()}
                parquet(cut, f"repo/{config}/{split}-00000-of-00001.parquet", **settings)
        (tmp_path / "repo/README.md").write_text(f"---\n{yaml.dump({'configs': declared})}---\n")
        return tmp_path / "repo"

    return repo


def labels(loaded):
    return [(label.name, label.kind) for label in loaded.sample.labels]


def codes(loaded):
    return [warning.code for warning in loaded.warnings]


def test_yairschiff_qm9(repo, read, m):
    columns = {
        "num_atoms": m.sizes,
        "atomic_symbols": m.symbols,
        "harmonic_oscillator_frequencies": [[100.5] * (3 * n - 6) for n in m.sizes],
        "charges": [[-0.25] * n for n in m.sizes],
        "pos": m.pos,
        "smiles": ["C" * (row + 1) for row in ROWS],
    }
    loaded = read(repo(columns | dict.fromkeys(["A", "B", "C", "mu", "h", "cv"], m.energies)))
    m.check(loaded)
    assert loaded.columns == {"positions": "pos", "species": "atomic_symbols"}
    assert (labels(loaded), loaded.unit, codes(loaded)) == ([], None, [])


def test_lisn519010_qm9(repo, read, m):
    columns = {
        "x": pa.array([[[0.5] * 11] * n for n in m.sizes], F32_2D),
        "edge_attr": pa.array([[[1.0, 0, 0, 0]] * 4] * 12, F32_2D),
        "y": pa.array([[[row + 0.5] * 19] for row in ROWS], F32_2D),
        "pos": pa.array(m.pos, F32_2D),
        "edge_index": [[[0, 1, 2], [1, 2, 0]]] * 12,
        "z": m.z,
        "idx": [[row] for row in ROWS],
        "name": [f"gdb_{row}" for row in ROWS],
    }
    loaded = read(repo(columns, ["full"]))
    m.check(loaded)
    assert (loaded.columns, labels(loaded)) == ({"positions": "pos", "species": "z"}, [])


def test_nimashoghi_qm9(repo, read, m):
    columns = {
        "tags": [[2] * n for n in m.sizes],
        "composition": [np.bincount(z, minlength=120).tolist() for z in m.z],
        "pos": pa.array(m.pos, F32_2D),
        "atomic_numbers": m.z,
        "natoms": m.sizes,
        "c_v": m.energies,
    }
    source = repo(columns, ["train", "val", "test"])
    m.check(read(source))
    assert read(source, split="validation").rows_total == 1


def test_lmucko_qm9_widens_float16_exactly(repo, read, m):
    m.positions = [(row * 1.2345).astype(np.float16) for row in m.positions]
    coords = pa.array([list(row) for row in m.positions], pa.list_(pa.list_(pa.float16())))
    loaded = read(repo({"atoms": pa.array(m.z, pa.list_(pa.uint8())), "coords": coords}))
    m.check(loaded)
    assert labels(loaded) == []


def test_raphavlas_qm9_has_no_geometry(repo, refusal, m):
    source = repo({"smiles": ["CCO"] * 12, "mu": m.energies}, ["train", "validation", "test"])
    message = refusal(source)
    assert "no positions" in message and "smiles, mu" in message and "--column" in message


def test_nimashoghi_ani1x(repo, read, m):
    columns = {
        "y": m.energies,
        "force": pa.array(m.f, F32_2D),
        "pos": pa.array(m.pos, F32_2D),
        "atomic_numbers": pa.array(m.z, F32),
        "pbc": pa.array([[0, 0, 0]] * 12, F32),
        "tags": [[2] * n for n in m.sizes],
        "sid": PAIRS,
        "fid": list(ROWS),
        "natoms": m.sizes,
    }
    loaded = read(repo(columns, ["val", "train", "test"]))
    m.check(loaded)
    assert (loaded.sample.data.kind, labels(loaded)) == ("molecule", [("y", "scalar")])
    assert (loaded.unit, codes(loaded)) == ("sid", ["unit_found"])


def test_lmucko_geom_drugs(repo, read, m):
    columns = {
        "idx": list(ROWS),
        "molecule_index": PAIRS,
        "conformer_index": [row % 2 for row in ROWS],
        "smiles": ["C" * (pair + 1) for pair in PAIRS],
        "atoms": pa.array(m.z, pa.large_list(pa.int64())),
        "coords": pa.array(m.pos, pa.large_list(pa.large_list(pa.float64()))),
    }
    loaded = read(repo(columns))
    m.check(loaded)
    assert (loaded.unit, loaded.sample.units.tolist()) == ("molecule_index", PAIRS)


def test_smvaddadi_geom(repo, read, m):
    columns = {
        "molecule_index": PAIRS,
        "atomic_numbers": m.z,
        "elements": m.symbols,
        "coords_angstrom": m.pos,
        "conformerweights": [[0.5, 0.25, 0.25]] * 12,
        "totalenergy_hartree": m.energies,
        "extra_json": pa.nulls(12),
    }
    loaded = read(repo(columns))
    m.check(loaded)
    assert labels(loaded) == [("totalenergy_hartree", "scalar")]
    del columns["atomic_numbers"]
    m.check(read(repo(columns)))


def test_maomlab_molecule3d(repo, read, m, molfile):
    dipoles = np.arange(36.0).reshape(12, 3) + 0.5
    columns = {
        "index": list(ROWS),
        "SMILES": ["C" * (row + 1) for row in ROWS],
        "sdf": [molfile(s, p).strip() for s, p in zip(m.symbols, m.pos, strict=True)],
        "cid": list(ROWS),
        **{f"dipole {axis}": dipoles[:, "xyz".index(axis)] for axis in "xyz"},
        "scf energy": m.energies,
    }
    configs = ["Molecule3D_random_split", "Molecule3D_scaffold_split"]
    source = repo(columns, ["train", "validation", "test"], configs)
    targets = resolve(str(source), DataOptions())
    assert [target.config for target in targets] == configs
    loaded = load(targets[0], DataOptions())
    m.check(loaded)
    assert (loaded.columns, labels(loaded)) == ({"text": "sdf"}, [("dipole", "vector")])
    np.testing.assert_array_equal(loaded.sample.labels[0].values, dipoles)
    assert labels(read(source, config=configs[1], labels=["scf_energy"])) == [
        ("scf energy", "scalar")
    ]


def test_openforcefield_spice_takes_one_conformer_with_its_labels(repo, read, m):
    def stacked(rows):
        return [np.stack([row + 100 * k for k in range(3)]).ravel().tolist() for row in rows]

    columns = {
        "smiles": ["C" * (row + 1) for row in ROWS],
        "coords": pa.array(stacked(m.positions), F32),
        "energy": pa.array([[0.5, 100.5, 200.5]] * 12, F32),
        "forces": pa.array(stacked(m.forces), F32),
    }
    source = repo(columns, configs=["descent_data"], others={"metadata": {"note": ["a"] * 12}})
    loaded = read(source, labels=["energy", "forces"])
    energy, forces = loaded.sample.labels
    shifts = np.repeat(energy.values - 0.5, m.sizes)[:, None]
    assert set(shifts.ravel()) == {0, 100, 200}
    np.testing.assert_array_equal(loaded.sample.data.positions - shifts, np.concatenate(m.pos))
    np.testing.assert_array_equal(forces.values - shifts, np.concatenate(m.f))
    assert codes(loaded) == ["one_conformer"]
    assert labels(read(source)) == [("energy", "scalar")]


def test_pubchemqc_is_refused_for_its_script_and_read_by_path(tmp_path, read, refusal, m):
    source = tmp_path / "pubchemqc-b3lyp"
    (source / "data/b3lyp_pm6/train").mkdir(parents=True)
    (source / "pubchemqc-b3lyp.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    rows = [
        {
            "cid": row,
            "coordinates": m.positions[row].ravel().tolist(),
            "core-electrons": [2] * m.sizes[row],
            "atomic-numbers": m.z[row],
            "atom-count": m.sizes[row],
        }
        for row in ROWS
    ]
    (source / "data/b3lyp_pm6/train/000-011.json").write_text(json.dumps(rows, indent=1))
    message = refusal(source)
    assert "loading script" in message and "--config PATH (data/b3lyp_pm6/train)" in message
    m.check(read(source, config="data/b3lyp_pm6/train"))
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def colabfit(repo, m):
    def colabfit(**changes):
        columns = {
            "atomic_forces": m.f,
            "cauchy_stress": [STRESS] * 12,
            "cell": [CELL] * 12,
            "positions": m.pos,
            "pbc": [[True, True, False]] * 12,
            "elements": [sorted(set(row)) for row in m.symbols],
            "elements_ratios": [[0.5, 0.25, 0.25]] * 12,
            "atomic_numbers": m.z,
            "names": [[f"frame_{row}"] for row in ROWS],
            "labels": [["bulk" if row % 2 else "surface"] for row in ROWS],
            "energy": m.energies,
            "formation_energy": [2 * energy for energy in m.energies],
            "configuration_id": [f"CO_{row}" for row in ROWS],
            "nsites": m.sizes,
        }
        others = dict.fromkeys(["info", "configuration_sets"], {"id": ["x"]})  # noqa: RUF024
        return repo(columns | changes, others=others)

    return colabfit


def test_colabfit(colabfit, read, m):
    loaded = read(colabfit())
    m.check(loaded)
    np.testing.assert_array_equal(loaded.sample.data.cell, [CELL] * 12)
    assert loaded.sample.data.pbc.tolist() == [[True, True, False]] * 12
    assert (labels(loaded), loaded.unit) == ([("energy", "scalar")], None)
    forces, stress = read(colabfit(), labels=["atomic_forces", "cauchy_stress"]).sample.labels
    assert (forces.kind, stress.kind) == ("atom-vector", "tensor")
    np.testing.assert_array_equal(forces.values, np.concatenate(m.f))
    np.testing.assert_array_equal(stress.values, [STRESS] * 12)


@pytest.mark.parametrize("pbc", [False, True])
def test_colabfit_md22_has_a_zero_cell(colabfit, read, m, pbc):
    loaded = read(colabfit(cell=[[[0.0] * 3] * 3] * 12, pbc=[[pbc] * 3] * 12))
    m.check(loaded)
    assert (loaded.sample.data.kind, codes(loaded)) == ("molecule", [])


def test_colabfit_rmd17_pools_molecules(colabfit, read, m):
    source = colabfit(cell=[[[0.0] * 3] * 3] * 12, names=[[f"mol_{n}"] for n in m.sizes])
    m.check(read(source))
    assert read(source, unit="names").sample.units.tolist() == [0, 1, 2, 3] * 3


def test_colabfit_abc2d6_has_only_formation_energies(colabfit, read, refusal, m):
    empty = pa.array([[]] * 12, F32_2D)
    source = colabfit(energy=pa.nulls(12, pa.float64()), atomic_forces=empty, cauchy_stress=empty)
    loaded = read(source)
    m.check(loaded)
    assert labels(loaded) == [("formation_energy", "scalar")]
    assert "no value" in refusal(source, labels=["atomic_forces"])


def test_lemat_bulk(repo, m):
    columns = {
        "elements": [sorted(set(row)) for row in m.symbols],
        "species": [json.dumps([{"name": s, "chemical_symbols": [s]} for s in "OH"])] * 12,
        "stress_tensor": [STRESS] * 12,
        "forces": m.f,
        "lattice_vectors": [CELL] * 12,
        "cartesian_site_positions": m.pos,
        "species_at_sites": m.symbols,
        "dimension_types": pa.array([[1, 1, 1]] * 12, pa.list_(pa.int8())),
        "energy": m.energies,
        "immutable_id": [f"mp-{row}" for row in ROWS],
    }
    configs = ["compatible_pbe", "compatible_pbesol", "compatible_scan", "non_compatible"]
    targets = resolve(str(repo(columns, configs=configs)), DataOptions())
    assert [target.config for target in targets] == configs
    loaded = load(targets[0], DataOptions())
    m.check(loaded)
    assert loaded.columns["species"] == "species_at_sites"
    np.testing.assert_array_equal(loaded.sample.data.cell, [CELL] * 12)
    assert loaded.sample.data.pbc.all()


def test_nimashoghi_oc22(repo, read, m):
    columns = {
        "force": pa.array(m.f, F32_2D),
        "pos": pa.array(m.pos, F32_2D),
        "cell": pa.array([[CELL]] * 12, pa.list_(F32_2D)),
        "tags": [[1] * n for n in m.sizes],
        "atomic_numbers": m.z,
        "fixed": [[True] * n for n in m.sizes],
        "sid": PAIRS,
        "fid": [row % 2 for row in ROWS],
        "y": m.energies,
    }
    loaded = read(repo(columns, ["test_id", "train", "val_ood", "val_id", "test_ood"]))
    m.check(loaded)
    np.testing.assert_array_equal(loaded.sample.data.cell, [CELL] * 12)
    assert (loaded.unit, labels(loaded)) == ("sid", [("y", "scalar")])


def test_alexandria_paths(repo, read, m):
    columns = {
        "material_id": [f"agm{pair}" for pair in PAIRS],
        "composition": [np.bincount(z, minlength=120).tolist() for z in m.z],
        "numbers": m.z,
        "stress": [STRESS] * 12,
        "forces": m.f,
        "positions": m.pos,
        "cell": [CELL] * 12,
        "pbc": [[True] * 3] * 12,
        "energy": m.energies,
    }
    loaded = read(repo(columns))
    m.check(loaded)
    assert (loaded.sample.data.kind, loaded.sample.units.tolist()) == ("periodic", PAIRS)


def test_s2ef_15m(repo, read, m):
    columns = {
        "input_ids": pa.array(m.z, pa.list_(pa.int16())),
        "forces": pa.array(m.f, F32_2D),
        "coords": pa.array(m.pos, F32_2D),
        "formation_energy": [0.0, 1.5] * 6,
        "total_energy": m.energies,
        "has_formation_energy": [False, True] * 6,
        "length": m.sizes,
    }
    loaded = read(repo(columns))
    m.check(loaded)
    assert labels(loaded) == [("total_energy", "scalar")]
    [label] = read(repo(columns), labels=["formation_energy"]).sample.labels
    np.testing.assert_array_equal(label.values, [np.nan, 1.5] * 6)


def test_materialyze_eform(repo, read, m, cif):
    columns = {
        "material_id": [f"mp-{row}" for row in ROWS],
        "structure": [cif(m.symbols[row], m.positions[row] / 4, 1 + row % 2) for row in ROWS],
        "graph": [{"atom": m.z[row], "bond": [1.5, 2.5, 3.5], "index1": [0, 1]} for row in ROWS],
        "formation_energy_per_atom": m.energies,
        "G": [None, 2.5] * 6,
    }
    loaded = read(repo(columns))
    m.check(loaded)
    assert (loaded.sample.data.kind, codes(loaded)) == ("crystal-text", ["no_orientation"])
    assert labels(loaded) == [("formation_energy_per_atom", "scalar")]
    with_nulls = read(repo(columns), labels=["G"])
    assert with_nulls.sample.fingerprint == loaded.sample.fingerprint
    np.testing.assert_array_equal(with_nulls.sample.labels[0].values, [np.nan, 2.5] * 6)


def test_chemnlp_robocrys(repo, read, m, cif):
    columns = {
        "formula": ["H2O"] * 12,
        "description": ["It crystallizes in a cubic space group. " * 50] * 12,
        "crystal_system": ["cubic", "triclinic"] * 6,
        "cifstr": [cif(m.symbols[row], m.positions[row] / 4) for row in ROWS],
        "description_w_bondlengths+angles": pa.nulls(12),
    }
    loaded = read(repo(columns))
    m.check(loaded)
    assert (loaded.columns, loaded.unit) == ({"text": "cifstr"}, None)


@pytest.mark.parametrize("points", [8192, 2048])
def test_jxie_modelnet40(repo, read, points):
    clouds = np.random.default_rng(0).normal(size=(4, points, 3)).astype(np.float32)
    clouds[:, :, 0] = np.arange(points)
    columns = {"inputs": pa.array(clouds.tolist(), F32_2D), "label": [0, 0, 1, 1]}
    loaded = read(repo(columns, ["train", "test"]))
    assert (loaded.sample.data.kind, labels(loaded)) == ("point-cloud", [("label", "class")])
    assert codes(loaded) == ["points_thinned"] * (points > 2048)
    for cloud, kept in zip(clouds, loaded.sample.data.positions.reshape(4, 2048, 3), strict=True):
        indices = kept[:, 0].astype(int)
        assert (np.diff(indices) > 0).all() and abs(indices.mean() / points - 0.5) < 0.03
        np.testing.assert_array_equal(kept, cloud[indices])


def test_msun_modelnet40_is_a_zip_of_hdf5(tmp_path, read):
    clouds = np.random.default_rng(0).normal(size=(2, 6, 32, 3)).astype(np.float32)
    with zipfile.ZipFile(tmp_path / "modelnet40_ply_hdf5_2048.zip", "w") as archive:
        for number, part in enumerate(clouds):
            with h5py.File(content := io.BytesIO(), "w") as file:
                file.update(data=part, normal=-part, faceId=np.ones((6, 32), np.int16))
                file["label"] = np.full((6, 1), number, np.uint8)
            archive.writestr(f"hdf5/ply_data_train{number}.h5", content.getvalue())
            archive.writestr(f"hdf5/ply_data_train_{number}_id2file.json", '["a.ply"]')
        archive.writestr("hdf5/shape_names.txt", "airplane\nbathtub\n")
    loaded = read(tmp_path)
    np.testing.assert_array_equal(loaded.sample.data.positions, clouds.reshape(-1, 3))
    assert labels(loaded) == [("label", "class")]
    assert loaded.sample.labels[0].values.tolist() == [0] * 6 + [1] * 6


def test_dl4phys_top_tagging(repo, read, m):
    padded = np.pad(m.padded(m.positions), [(0, 0), (0, 192), (0, 0)])
    columns = {}
    for index in range(200):
        columns[f"E_{index}"] = np.linalg.norm(padded[:, index], axis=1)
        columns |= {f"P{axis}_{index}": padded[:, index, "XYZ".index(axis)] for axis in "XYZ"}
    columns |= dict.fromkeys(["truthE", "truthPX", "truthPY", "truthPZ"], m.energies)
    loaded = read(repo(columns | {"ttv": [0] * 12, "is_signal_new": [0, 1] * 6}))
    m.check(loaded, species=False)
    assert loaded.columns == {"positions": "PX_0..PZ_199"}
    assert labels(loaded) == [("is_signal_new", "class")]
    assert "--group so2-z" in loaded.warnings[0].message


@pytest.mark.parametrize(
    ("config", "column", "shape"),
    [("mnist", "image", (28, 28)), ("plain_text", "img", (32, 32, 3))],
    ids=["mnist", "cifar10"],
)
def test_small_images(repo, read, encode, config, column, shape):
    pixels = np.random.default_rng(0).integers(0, 256, (12, *shape), np.uint8)
    columns = {column: [{"bytes": encode(p), "path": None} for p in pixels], "label": [1, 0] * 6}
    loaded = read(repo(columns, ["train", "test"], [config], classes={"label": ["z", "a"]}))
    expected = pixels.reshape(12, *shape[:2], -1).transpose(0, 3, 1, 2) / 255
    np.testing.assert_allclose(loaded.sample.data.pixels, expected, atol=1e-6)
    [label] = loaded.sample.labels
    assert (label.classes, label.values.tolist()) == (("z", "a"), [1, 0] * 6)


def test_cifar100_has_two_labels_and_neither_is_guessed(repo, read, encode):
    image = {"bytes": encode(np.zeros((32, 32, 3), np.uint8)), "path": None}
    columns = {"img": [image] * 12, "fine_label": [0, 1, 2, 3] * 3, "coarse_label": [0, 1] * 6}
    classes = {"fine_label": list("abcd"), "coarse_label": list("xy")}
    source = repo(columns, ["train", "test"], ["cifar100"], classes=classes)
    loaded = read(source)
    assert (labels(loaded), loaded.rows_used) == ([], 12)
    assert "'fine_label', 'coarse_label'); use --label" in loaded.warnings[0].message
    assert read(source, labels=["coarse_label"]).sample.labels[0].classes == ("x", "y")


def test_food101_keeps_the_shape_of_each_image(repo, read, encode):
    shapes = [(512, 256, 3), (256, 512, 3), (512, 512)]
    images = [{"bytes": encode(np.full(s, 255, np.uint8), "JPEG"), "path": "a.jpg"} for s in shapes]
    pixels = read(repo({"image": images, "label": [0, 1, 1]}, ["train", "validation"]))
    np.testing.assert_allclose(pixels.sample.data.pixels, np.ones((3, 3, 64, 64)), atol=1e-5)
    assert pixels.sample.data.frames.tolist() == [list(shape[:2]) for shape in shapes]
