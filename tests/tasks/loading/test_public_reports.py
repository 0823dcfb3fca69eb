"""Traits of files that tripped other libraries. Each test names its report."""

import json
import struct

import numpy as np
import pytest

from .writers import codes, png, rows_of, tar_of, write_files, zip_of

POINTS = [[1.5, 2, 3], [2.5, 3, 3], [3, 4, 4]]
ROWS = rows_of([4] * 12)
CELL = "data_x\n" + "".join(f"_cell_length_{axis} 4\n" for axis in "abc")


@pytest.fixture
def files(tmp_path, read):
    return lambda stored, **options: read(write_files(tmp_path, stored), **options)


def atoms_of(loaded):
    return loaded.sample.data.species.tolist(), loaded.sample.data.positions.tolist()


def classes_of(loaded):
    [label] = loaded.sample.labels
    return np.bincount(label.values[label.values >= 0]).tolist()


def loop(category, tags, lines):
    return "\n".join(["loop_", *(category + tag for tag in tags.split()), *lines, ""])


def sites(*lines):
    return loop("_atom_site_", "label fract_x fract_y fract_z occupancy", lines)


@pytest.mark.parametrize(
    ("tags", "values"),
    [
        pytest.param("occupancy B_iso_or_equiv auth_asym_id", "1 20 A", id="gemmi 327"),
        pytest.param("ihm_model_id", "1", id="gemmi 329"),
    ],
)
def test_mmcif_without_optional_columns(files, tags, values):
    usual = "id type_symbol label_atom_id label_comp_id label_asym_id label_seq_id"
    lines = [
        f"{n} {name[0]} {name} GLY A 1 {x} {y} {z} {values}"
        for n, (name, (x, y, z)) in enumerate(zip(["N", "CA", "C"], POINTS, strict=True))
    ]
    text = "data_x\n" + loop("_atom_site.", f"{usual} Cartn_x Cartn_y Cartn_z {tags}", lines)
    assert atoms_of(files({"a.cif": text})) == ([7, 6, 6], POINTS)


def test_charmm_names_with_no_element_column(files):
    """gemmi 169"""
    text = "".join(
        f"ATOM  1c21{n} {name:<4} POPEM 354    {x:8.3f}{y:8.3f}{z:8.3f}  0.00  0.00      MEMB  \n"
        for n, (name, (x, y, z)) in enumerate(zip(["C210", "H10S", "HN1"], POINTS, strict=True))
    )
    assert atoms_of(files({"a.pdb": text})) == ([6, 1, 1], POINTS)


@pytest.mark.parametrize(
    "other",
    [
        pytest.param("loop_\n_symmetry_equiv_pos_as_xyz\nx,y,z\n_loop\n", id="gemmi 381"),
        pytest.param("_chemical_name_systematic $l^{2}-azane\n", id="gemmi 17"),
    ],
)
def test_cif_with_a_flaw_beside_its_sites(files, other):
    text = CELL + other + sites("Fe1 0 0.5 0 1", "O1 0.25 0 0 1")
    assert atoms_of(files({"a.cif": text})) == ([26, 8], [[0, 2, 0], [1, 0, 0]])


def test_a_hydroxyl_shares_its_site(files):
    """pymatgen 4486"""
    text = CELL + sites("Fe1 0 0.5 0 1", "OH2 0.25 0 0 0.655", "OH 0.25 0 0 0.345")
    assert atoms_of(files({"a.cif": text})) == ([26, 8], [[0, 2, 0], [1, 0, 0]])


def test_a_block_without_atoms_lends_no_cell_to_the_next(files):
    """pymatgen 1830"""
    whole = CELL + sites("Fe1 0 0.5 0 1")
    loaded = files({"a.cif": whole + CELL.replace("4", "9") + sites() + whole})
    assert (atoms_of(loaded), loaded.rows_skipped) == (([26] * 2, [[0, 2, 0]] * 2), 1)


def test_an_xyz_comment_that_ends_in_a_number(files):
    """pymatgen 1875"""
    frame = "3\ngdb 7\t2.5 32\n" + "".join(f"C {x} {y} {z} -0.5\n" for x, y, z in POINTS)
    assert atoms_of(files({"a.xyz": frame * 2})) == ([6] * 6, POINTS * 2)


def stl(header=b"", count=1, after=b""):
    triangle = struct.pack("<12fH", 0, 0, 1, *np.ravel(POINTS), 0)
    return header.ljust(80) + struct.pack("<I", count) + triangle + after


def ply(points, after=b""):
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += "element face 1\nproperty list uchar int vertex_index\nend_header\n"
    face = struct.pack("<B3i", 3, 0, 1, 2)
    return header.encode() + np.array(points, "<f4").tobytes() + face + after


@pytest.mark.parametrize(
    ("name", "content"),
    [
        pytest.param("a.ply", ply(POINTS, b"\r\n"), id="trimesh 1911"),
        pytest.param("a.ply", ply([*POINTS, [np.nan] * 3]), id="trimesh 37"),
        pytest.param("a.stl", stl(b"STLB COLOR=\xf6\xf6\xf3\x80"), id="trimesh 1676"),
    ],
)
def test_meshes(files, name, content):
    assert files({name: content}).sample.data.positions.tolist() == POINTS


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(stl(count=9), id="trimesh 236"),
        pytest.param(b"solid Empty\nendsolid Empty", id="trimesh 95"),
    ],
)
def test_a_mesh_that_lacks_triangles_is_one_skipped_row(files, content):
    loaded = files({"a.stl": stl(), "b.stl": stl(), "c.stl": content})
    assert (loaded.rows_used, codes(loaded)) == (2, ["rows_skipped"])


def test_a_name_that_holds_the_word_train(files):
    """datasets 5650"""
    names = ["train station", *map(str, range(11))]
    assert files({f"{n}.png": png(row) for n, row in zip(names, ROWS, strict=True)}).rows_used == 12


def metadata(column, folder=""):
    lines = ({column: f"{folder}{n}.png", "label": row.label} for n, row in enumerate(ROWS))
    return "".join(json.dumps(line) + "\n" for line in lines)


def test_a_table_under_another_name_than_metadata(files):
    """datasets 6777"""
    stored = {f"images/{n}.png": png(row) for n, row in enumerate(ROWS)}
    stored |= {f"padded_images/p_{n}.png": png(row) for n, row in enumerate(ROWS)}
    stored |= {"metadata1000.jsonl": metadata("image", "images/")}
    listed, everything = files(stored, config="metadata1000.jsonl"), files(stored)
    assert (listed.rows_used, classes_of(listed)) == (12, [6, 6])
    assert (everything.rows_used, classes_of(everything)) == (24, [6, 6])


def test_metadata_beside_a_zip(files):
    """datasets 7337"""
    packed = zip_of({f"{n}.png": png(row) for n, row in enumerate(ROWS)})
    loaded = files({"images.zip": packed, "metadata.jsonl": metadata("file_name")})
    assert classes_of(loaded) == [6, 6]


@pytest.mark.parametrize(
    ("picture", "label"),
    [
        pytest.param("./{} Track 2.0 (Clean).png", "./{} Track 2.0 (Clean).cls", id="wds 237"),
        pytest.param("{}.PNG", "{}.CLS", id="wds 371"),
        pytest.param("22.{}.png", "22.{}.cls", id="datasets 7144"),
    ],
)
def test_the_names_in_a_shard(files, picture, label):
    stored = {picture.format(n): png(row) for n, row in enumerate(ROWS)}
    stored |= {label.format(n): b"01"[n // 6 :][:1] for n in range(12)}
    assert classes_of(files({"a.tar": tar_of(stored)})) == [6, 6]


def test_every_shard_names_its_row_alike(files):
    """webdataset 157"""
    shards = ({"base.png": png(row), "base.cls": row.label.encode()} for row in ROWS)
    loaded = files({f"shard-{n}.tar": tar_of(shard) for n, shard in enumerate(shards)})
    assert classes_of(loaded) == [6, 6]
