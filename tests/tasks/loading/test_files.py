"""Every file format, written by its own library."""

import gzip
import io
import json
import tarfile
import zipfile

import ase.db
import ase.io
import h5py
import numpy as np
import pandas as pd
import pytest
import trimesh
from ase import Atoms
from ase.calculators.singlepoint import SinglePointCalculator
from pypcd4 import Encoding, PointCloud


def frames(m):
    for numbers, positions, energy, forces in zip(m.z, m.pos, m.energies, m.f, strict=True):
        atoms = Atoms(numbers, positions)
        atoms.calc = SinglePointCalculator(atoms, energy=energy, forces=forces)
        yield atoms


def table(m):
    return pd.DataFrame({"pos": m.pos, "symbols": m.symbols, "energy": m.energies, "forces": m.f})


def padded(m):
    arrays = {"R": m.padded(m.pos), "Z": m.padded(m.z), "forces": m.padded(m.f)}
    return arrays | {"energy": np.array(m.energies)}


def long_table(m):
    atoms = np.hstack([np.concatenate(m.pos), np.concatenate(m.f)])
    return pd.DataFrame(atoms, columns=["x", "y", "z", "forces_x", "forces_y", "forces_z"]).assign(
        molecule_name=np.repeat([f"m{row}" for row in range(12)], m.sizes),
        atom=np.concatenate(m.symbols),
        energy=np.repeat(m.energies, m.sizes),
    )


def write_hdf5(path, m):
    with h5py.File(path, "w") as file:
        file.update(padded(m))


def write_hdf5_groups(path, m):
    with h5py.File(path, "w") as file:
        for row in range(12):
            group = file.create_group(f"molecule {row:02}")
            group.update(coordinates=[m.pos[row]], forces=[m.f[row]], energy=[m.energies[row]])
            group["species"] = np.array(m.symbols[row], "S2")


def write_arrow(path, m):
    from datasets import Dataset

    Dataset.from_pandas(table(m)).save_to_disk(path)


def write_joined(path, m):
    joined = {"R": m.pos, "Z": m.z, "forces": m.f}
    np.savez(
        path, N=m.sizes, energy=m.energies, **{k: np.concatenate(v) for k, v in joined.items()}
    )


def write_batch(path, m):
    joined = {k: np.concatenate(v) for k, v in {"pos": m.pos, "z": m.z, "forces": m.f}.items()}
    np.savez(path, batch=np.repeat(range(12), m.sizes), energy=m.energies, **joined)


def write_hdf5_splits(path, m):
    with h5py.File(path, "w") as file:
        file.create_group("train").update(padded(m))
        file.create_group("test").update({name: rows[:3] for name, rows in padded(m).items()})


def write_hdf5_ragged(path, m):
    with h5py.File(path, "w") as file:
        file["energy"] = m.energies
        for name, rows in {"pos": m.pos, "z": m.z, "forces": m.f}.items():
            stored = file.create_dataset(name, (12,), h5py.vlen_dtype(float))
            for number, row in enumerate(rows):
                stored[number] = np.ravel(row).astype(float)


def write_zip(path, m):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner/rows.parquet", table(m).to_parquet())


WRITERS = {
    "rows.extxyz": lambda path, m: ase.io.write(path, list(frames(m))),
    "rows.XYZ": lambda path, m: ase.io.write(path, list(frames(m)), format="extxyz"),
    "rows.xyz.gz": lambda path, m: ase.io.write(path, list(frames(m))),
    "rows.traj": lambda path, m: ase.io.write(path, list(frames(m))),
    "rows.db": lambda path, m: ase.io.write(path, list(frames(m))),
    "rows.csv": lambda path, m: table(m).to_csv(path),
    "rows.tsv": lambda path, m: table(m).to_csv(path, sep="\t", index=False),
    "long.csv": lambda path, m: long_table(m).to_csv(path, index=False),
    "german.csv": lambda path, m: long_table(m).to_csv(path, sep=";", decimal=","),
    "rows.jsonl": lambda path, m: table(m).to_json(path, orient="records", lines=True),
    "rows.jsonl.bz2": lambda path, m: table(m).to_json(path, orient="records", lines=True),
    "lines.json": lambda path, m: table(m).to_json(path, orient="records", lines=True),
    "list.json": lambda path, m: table(m).to_json(path, orient="records", indent=2),
    "columns.json": lambda path, m: path.write_text(json.dumps(table(m).to_dict("list"))),
    "padded.npz": lambda path, m: np.savez_compressed(path, **padded(m)),
    "joined.npz": write_joined,
    "batch.npz": write_batch,
    "splits.h5": write_hdf5_splits,
    "ragged.h5": write_hdf5_ragged,
    "padded.h5": write_hdf5,
    "groups.hdf5": write_hdf5_groups,
    "rows.feather": lambda path, m: table(m).to_feather(path),
    "saved-to-disk": write_arrow,
    "rows.zip": write_zip,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_sample(tmp_path, parquet, read, m, name):
    WRITERS[name](tmp_path / name, m)
    loaded = read(tmp_path / name, labels=["energy", "forces"])
    m.check(loaded)
    energy, forces = loaded.sample.labels
    assert (energy.values.tolist(), forces.kind) == (m.energies, "atom-vector")
    np.testing.assert_array_equal(forces.values, np.concatenate(m.f))
    assert (loaded.rows_total, loaded.warnings) == (12, [])
    part = read(tmp_path / name, rows=5, seed=3).sample
    assert part.fingerprint == read(parquet(table(m)), rows=5, seed=3).sample.fingerprint


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "saved-to-disk"])
def test_a_cut_off_file_is_refused_even_if_its_end_is_not_drawn(tmp_path, refusal, m, name):
    path = tmp_path / name
    WRITERS[name](path, m)
    content = path.read_bytes()
    path.write_bytes(
        content[: -25 if name.endswith(("csv", "tsv", "XYZ")) else len(content) * 4 // 7]
    )
    message = refusal(path, rows=2)
    assert name in message and "cut off" in message


@pytest.mark.parametrize(
    "suffix", ["parquet", "csv", "jsonl", "json", "xyz", "sdf", "cif", "npz", "h5", "db", "traj"]
)
@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 4], ids=["empty", "noise"])
def test_a_file_without_data_is_refused_and_left_alone(tmp_path, refusal, suffix, content):
    path = tmp_path / f"broken.{suffix}"
    path.write_bytes(content)
    assert path.name in refusal(path)
    assert path.read_bytes() == content and list(tmp_path.iterdir()) == [path]


SAVED = {
    "byte order mark": lambda text: "\ufeff" + text,
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "blank lines at the end": lambda text: text + "\n \n",
    "no last line end": lambda text: text.rstrip("\n"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", ["rows.extxyz", "rows.csv", "long.csv", "rows.jsonl", "rows.sdf"])
def test_text_as_editors_save_it(tmp_path, read, m, molfile, name, saved):
    path = tmp_path / name
    if name == "rows.sdf":
        blocks = [molfile(s, p) + "$$$$\n" for s, p in zip(m.symbols, m.pos, strict=True)]
        path.write_text("".join(blocks))
    else:
        WRITERS[name](path, m)
    path.write_text(SAVED[saved](path.read_text()), newline="")
    m.check(read(path))


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("make", [table, long_table])
@pytest.mark.parametrize("title", ["Positions, as measured\n\n", "sep=;\n", "Atoms,,,\n,,,\n"])
def test_csv_with_a_title_and_empty_rows(tmp_path, read, m, separator, make, title):
    rows = (
        make(m).rename(columns=lambda name: f" {name.upper()} ").to_csv(sep=separator, index=False)
    )
    (tmp_path / "a.csv").write_text(title + rows.replace("\n", f"\n{separator * 3}\n\n", 3))
    loaded = read(tmp_path / "a.csv")
    m.check(loaded)
    assert loaded.sample.labels[0].values.tolist() == m.energies


def test_csv_with_a_column_per_coordinate_or_pixel(tmp_path, read, refusal, m):
    rows = [{} for _ in m.pos]
    for row, symbols, points in zip(rows, m.symbols, m.pos, strict=True):
        for i, (x, y, z) in enumerate(points):
            row |= {f"atom{i}": symbols[i], f"x{i}": x, f"y{i}": y, f"z{i}": z}
    pd.DataFrame(rows).to_csv(tmp_path / "wide.csv", index=False)
    m.check(read(tmp_path / "wide.csv"))
    pd.DataFrame(rows).dropna().drop(columns="z5").to_csv(tmp_path / "wide.csv", index=False)
    assert "not finite" in refusal(tmp_path / "wide.csv")
    pixels = np.arange(32).reshape(2, 16)
    pd.DataFrame(pixels).add_prefix("pixel").to_csv(tmp_path / "digits.csv", index=False)
    found = read(tmp_path / "digits.csv").sample.data.pixels
    np.testing.assert_allclose(found, pixels.reshape(2, 1, 4, 4) / 255, atol=1e-7)


def test_cif_text_in_csv(tmp_path, read, m, cif):
    texts = [cif(s, p / 4) for s, p in zip(m.symbols, m.positions, strict=True)]
    pd.DataFrame({"material_id": range(12), "cif": texts}).to_csv(tmp_path / "a.csv")
    m.check(read(tmp_path / "a.csv"))


def test_ambiguous_csv_is_refused_with_the_cause(tmp_path, refusal, m):
    path = tmp_path / "a.csv"
    long_table(m).sort_values("atom").to_csv(path)
    assert "sort the table by 'molecule_name'" in refusal(path)
    table(m).assign(energy=[1.5, "1,234"] * 6).to_csv(path)
    assert "'1,234', which is not a number" in refusal(path, labels=["energy"])
    pd.DataFrame({"pos": [np.ones((400, 3))] * 3}).to_csv(path)
    assert "shortened with '...'" in refusal(path)
    long_table(m).assign(x="1.5-").to_csv(path)
    assert "such as '1.5-'" in refusal(path)
    pd.DataFrame(m.pos[0]).to_csv(path, header=False, index=False)
    assert "no column names" in refusal(path)
    table(m).to_csv(path, encoding="utf-16")
    assert "save it as UTF-8" in refusal(path)


def test_the_qm9_dialect(tmp_path, read):
    frame = (
        "2\ngdb 7\t" + "\t".join(str(n + 0.5) for n in range(15)) + "\t\n"
        "H\t-4.0965*^-6\t 1.5\t 0.\t-0.25\nF\t 1.\t 2.\t 3.\t 0.25\n"
        "4100.5\nF\tF\t\nInChI=1S/FH/h1H\tInChI=1S/FH/h1H\n"
    )
    (tmp_path / "a.xyz").write_text(frame * 2)
    sample = read(tmp_path / "a.xyz", labels=["cv"]).sample
    assert sample.data.positions.tolist() == [[-4.0965e-6, 1.5, 0], [1, 2, 3]] * 2
    assert sample.labels[0].values.tolist() == [14.5, 14.5]


@pytest.mark.parametrize("comment", ["", "it's \"water", "E = -76.4 Eh", "3", "pbc=?, a=[1"])
@pytest.mark.parametrize("symbols", [("O", "H"), ("o", "h"), ("8", "1"), ("O1", "H2")])
def test_plain_xyz_with_any_comment(tmp_path, read, comment, symbols):
    frame = f"  2\n{comment}\n{symbols[0]} 0 0 1.5D+00\n{symbols[1]}\t1 2 3 0.4\n\n"
    (tmp_path / "a.xyz").write_text(frame * 2)
    data = read(tmp_path / "a.xyz").sample.data
    assert data.species.tolist() == [8, 1] * 2
    assert data.positions.tolist() == [[0, 0, 1.5], [1, 2, 3]] * 2


def test_extended_xyz_keeps_the_cell_and_tags(tmp_path, read):
    cell = [[4, 0, 0], [1, 5, 0], [0, 0, 20]]
    slab = Atoms("PtPtH", np.eye(3), tags=[0, 1, 2], cell=cell, pbc=[True, True, False])
    ase.io.write(tmp_path / "a.xyz", [slab, slab])
    data = read(tmp_path / "a.xyz", atoms="tags=1,2").sample.data
    assert (data.cell[0].tolist(), data.pbc[0].tolist()) == (cell, [True, True, False])
    assert data.species.tolist() == [78, 1] * 2


def test_sdf_data_items_are_columns(tmp_path, read, refusal, m, molfile):
    text = "".join(
        molfile(s, p, "name") + f">  <energy>  (1)\n{e}\n\n$$$$\n"
        for s, p, e in zip(m.symbols, m.pos, m.energies, strict=True)
    )
    (tmp_path / "a.sdf").write_text(text)
    assert read(tmp_path / "a.sdf").sample.labels[0].values.tolist() == m.energies
    (tmp_path / "a.sdf").write_text(text[:-100])
    assert "a.sdf is cut off" in refusal(tmp_path / "a.sdf", rows=2)


def test_a_trajectory_with_as_many_frames_as_atoms(tmp_path, read):
    coords = np.random.default_rng(0).normal(size=(3, 3, 3))
    np.savez(tmp_path / "a.npz", coords=coords, nuclear_charges=[8, 1, 1], name="water")
    data = read(tmp_path / "a.npz").sample.data
    assert data.species.tolist() == [8, 1, 1] * 3
    np.testing.assert_array_equal(data.positions, coords.reshape(-1, 3))


def test_pickles_are_never_loaded(tmp_path, refusal):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    np.savez(tmp_path / "a.npz", positions=np.array([Trap()], object))
    assert "pickled" in refusal(tmp_path / "a.npz")
    np.save(tmp_path / "a.npy", np.array([Trap()], object))
    assert "a.npy" in refusal(tmp_path / "a.npy")
    assert not (tmp_path / "ran").exists()


def write_points(path, points):
    if path.suffix == ".pcd":
        encoding = list(Encoding)[len(points) % 3]
        PointCloud.from_xyz_points(points.astype(np.float32)).save(path, encoding)
    elif path.suffix == ".npy":
        np.save(path, points)
    elif path.suffix == ".xyz":
        np.savetxt(path, points)
    elif path.suffix == ".csv":
        pd.DataFrame(points, columns=list("XYZ")).to_csv(path)
    else:
        trimesh.Trimesh(points, [[2, 1, 0]], process=False).export(path)


@pytest.mark.parametrize("suffix", ["ply", "off", "pcd", "npy", "xyz", "csv", "cif"])
def test_a_folder_with_classes_as_subfolders(tmp_path, read, m, cif, suffix):
    for row, points in enumerate(m.positions):
        path = tmp_path / ("bed" if row < 5 else "chair") / "train" / f"{row:02}.{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if suffix == "cif":
            path.write_text(cif(m.symbols[row], points / 4))
        else:
            write_points(path, points)
    (tmp_path / "bed/test").mkdir()
    (tmp_path / f"bed/test/0.{suffix}").write_bytes(path.read_bytes())
    (tmp_path / f"bed/train/._00.{suffix}").write_text("left by macOS")
    loaded = read(tmp_path)
    m.check(loaded, species=suffix == "cif")
    [label] = loaded.sample.labels
    assert (label.classes, label.values.tolist()) == (("bed", "chair"), [0] * 5 + [1] * 7)
    path.write_bytes(path.read_bytes()[: -12 if suffix == "cif" else -30])
    if suffix not in ("npy", "csv"):
        [warning] = [w for w in read(tmp_path).warnings if w.code == "rows_skipped"]
        assert f"chair/train/11.{suffix}" in warning.message


def test_several_crystals_in_one_cif_file(tmp_path, read, m, cif):
    blocks = [
        cif(m.symbols[row], m.positions[row] / 4).replace("data_", f"data_{row}")
        for row in range(12)
    ]
    with gzip.open(tmp_path / "a.cif.gz", "wt", encoding="latin-1") as file:
        file.write("# lengths in Å\ndata_global\n_journal_year 2020\n" + "".join(blocks))
    m.check(read(tmp_path / "a.cif.gz"))


def test_an_image_folder_takes_columns_from_its_metadata(tmp_path, read, encode):
    (tmp_path / "pictures").mkdir()
    for shade in range(4):
        (tmp_path / f"pictures/{shade}.PNG").write_bytes(encode(np.full((2, 2), shade, np.uint8)))
    lines = [f"pictures/{shade}.PNG,{'ab'[shade % 2]},{shade // 2}" for shade in (3, 1, 0, 2)]
    (tmp_path / "metadata.csv").write_text("\n".join(["file_name,label,patient_id", *lines]))
    sample = read(tmp_path).sample
    np.testing.assert_allclose(sample.data.pixels[:, 0, 0, 0] * 255, range(4), atol=1e-5)
    assert (sample.labels[0].values.tolist(), sample.units.tolist()) == ([0, 1, 0, 1], [0, 0, 1, 1])


def test_web_dataset(tmp_path, read, encode):
    with tarfile.open(tmp_path / "0000.tar", "w") as archive:
        for shade in range(4):
            image = encode(np.full((2, 2), shade, np.uint8))
            for suffix, content in (("png", image), ("cls", b"%d" % (shade % 2)), ("pkl", b"x")):
                member = tarfile.TarInfo(f"rows/{shade}.{suffix}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    sample = read(tmp_path).sample
    np.testing.assert_allclose(sample.data.pixels[:, 0, 0, 0] * 255, range(4), atol=1e-5)
    assert sample.labels[0].values.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("spelled", ["-1,234.5", "-1.234,5", "-1 234,5", "\u2212\uff11234.5"])
def test_csv_as_a_spreadsheet_formats_it(tmp_path, read, m, spelled):
    frame = long_table(m).assign(energy=np.repeat(["#DIV/0!"] + [spelled] * 11, m.sizes))
    frame = frame[["molecule_name", "atom", "x", "y", "z", "energy"]]
    header, rows = frame.to_csv(sep=";", index=False).split("\n", 1)
    (tmp_path / "a.csv").write_text(f"{header}\n;;Å;Å;Å;eV\n{rows}Total;;1;2;3;4\n")
    loaded = read(tmp_path / "a.csv")
    m.check(loaded)
    np.testing.assert_array_equal(loaded.sample.labels[0].values, [np.nan] + [-1234.5] * 11)


def test_ascii_pcd_with_spaces_at_the_ends_of_lines(tmp_path, read, m):
    path = tmp_path / "a.pcd"
    PointCloud.from_xyz_points(m.positions[0].astype(np.float32)).save(path, Encoding.ASCII)
    path.write_text(path.read_text().replace("\n", " \n") + "  \n")
    assert read(path).sample.data.positions.tolist() == m.pos[0]


def test_the_off_header_of_modelnet_has_no_line_break(tmp_path, read):
    (tmp_path / "a.off").write_text("OFF3 1 0\n0 0 1\n0 2 0\n3 0 0\n3 0 1 2\n")
    assert read(tmp_path / "a.off").sample.data.positions.sum(0).tolist() == [3, 2, 1]


@pytest.fixture
def pictures(tmp_path, encode):
    def pictures(*folders):
        for folder in folders:
            (tmp_path / folder).mkdir(parents=True)
            for shade in range(10):
                image = encode(np.full((2, 2), shade, np.uint8))
                (tmp_path / folder / f"{shade}.png").write_bytes(image)
        return tmp_path

    return pictures


def test_masks_beside_images_are_left_out(pictures, read):
    loaded = read(pictures("train/images", "train/masks"))
    assert (loaded.rows_total, loaded.sample.labels) == (10, ())
    assert "not train/masks/0.png" in loaded.warnings[0].message


def test_a_class_may_be_called_mask(pictures, read):
    assert read(pictures("mask", "bare")).sample.labels[0].classes == ("bare", "mask")


def test_numbered_parts_are_not_classes(pictures, read):
    assert read(pictures("part_0", "part_1")).sample.labels == ()


def test_metadata_in_parquet_with_any_name_for_the_path(pictures, parquet, read):
    source = pictures("a", "b")
    paths = [f"{folder}/{shade}.png" for folder in "ab" for shade in range(10)]
    parquet({"label": [0, 1] * 10, "path": paths}, "metadata.parquet")
    assert read(source).sample.labels[0].values.tolist() == [0, 1] * 10


def test_notes_and_figures_do_not_outvote_the_data(pictures, read, m):
    source = pictures("assets", "figures")
    WRITERS["rows.extxyz"](source / "rows.extxyz", m)
    for name in ("stats.json", "elements.json"):
        (source / name).write_text("{}")
    m.check(read(source))


def test_of_an_archive_with_splits_only_train_is_read(tmp_path, read, m):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr("set/train.parquet", table(m).to_parquet())
        archive.writestr("set/test.parquet", table(m)[:3].to_parquet())
    loaded = read(tmp_path / "set.zip")
    m.check(loaded)
    assert "the splits train, test, and train was read" in loaded.warnings[0].message
    assert read(tmp_path / "set.zip", split="test").rows_total == 3


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_a_ply_comment_may_be_in_any_encoding(tmp_path, read, m, encoding):
    content = trimesh.PointCloud(m.pos[0]).export(file_type="ply")
    comment = "comment scanned by Noë, in µm\n".encode(encoding)
    (tmp_path / "a.ply").write_bytes(content.replace(b"element", comment + b"element", 1))
    assert read(tmp_path / "a.ply").sample.data.positions.tolist() == m.pos[0]
