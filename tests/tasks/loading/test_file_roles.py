"""Which files are rows, which are parts of rows, and which only describe or show them."""

import json

import h5py
import numpy as np
import pytest
from PIL import Image

from .writers import (
    FORMATS,
    codes,
    long,
    npy,
    padded,
    png,
    put,
    rows_of,
    saved,
    tar_of,
    text,
    write_files,
)

ROWS = rows_of([3, 4, 5, 6] * 5)
POINTS = np.vstack([row.points for row in ROWS])
RNG = np.random.default_rng(0)
FRAMES, FORCES = RNG.normal(size=(2, 10, 4, 3))


def array(values):
    return saved(lambda stream: np.save(stream, values))


def files(**patterns):
    """For each row, a file of each pattern."""
    made = {"npy": npy, "text": text, "png": png, "cls": lambda row: row.label}
    return {
        pattern.format(n=f"{number:02}", label=row.label): made[how.rstrip("_")](row)
        for how, pattern in patterns.items()
        for number, row in enumerate(ROWS)
    }


def classes(loaded):
    [label] = loaded.sample.labels
    return "".join(label.classes[value] for value in label.values)


@pytest.mark.parametrize(
    ("coords", "forces", "energy"),
    [
        ("coords", "forces", "energy"),
        ("data/R", "data/F", "data/E"),
        ("aspirin_positions", "aspirin_forces", "aspirin_energies"),
        ("x_train", "forces_train", "y_train"),
        ("aspirin", "forces", "dft_energy"),
        ("coords/0", "forces/0", "energy/0"),
        ("0.pos", "0.force", "0.energy"),
    ],
)
def test_a_file_for_each_quantity(tmp_path, read, coords, forces, energy):
    stored = {coords: FRAMES, forces: FORCES, energy: np.arange(10) + 0.5}
    source = write_files(
        tmp_path, {f"{name}.npy": array(values) for name, values in stored.items()}
    )
    loaded = read(source)
    np.testing.assert_array_equal(loaded.sample.data.positions, FRAMES.reshape(-1, 3))
    assert (loaded.sample.labels[0].values[-1], codes(loaded)) == (9.5, [])


def test_quantities_of_several_sets_and_splits(tmp_path, read):
    stored = {}
    for shift, name in enumerate(["benzene_train", "water_train", "water_test"]):
        stored |= {f"{name}_coords.npy": array(FRAMES + shift), f"{name}_forces.npy": array(FORCES)}
    sample = read(write_files(tmp_path, stored), labels=["forces"]).sample
    np.testing.assert_array_equal(sample.data.positions, np.vstack([*FRAMES, *(FRAMES + 1)]))
    assert read(tmp_path, split="test").rows_total == 10


def test_forces_are_never_clouds(tmp_path, read, refusal):
    assert "no positions" in refusal(write_files(tmp_path, {"forces.npy": array(FORCES)}))
    stored = {f"{name}.npy": array(FRAMES) for name in ("a", "b", "forces")}
    loaded = read(write_files(tmp_path, stored))
    assert (loaded.rows_total, codes(loaded)) == (20, ["files_ignored"])


def test_arrays_that_name_their_split(tmp_path, read):
    arrays = {"x_train": FRAMES[:4], "y_train": [0, 1] * 2, "x_test": FRAMES, "y_test": [1, 0] * 5}
    np.savez(tmp_path / "a.npz", **arrays)
    assert classes(read(tmp_path)) == "0101"
    assert classes(read(tmp_path, split="test")) == "10" * 5


@pytest.mark.parametrize("link", [h5py.SoftLink, None])
def test_splits_that_are_links_in_hdf5(tmp_path, read, link):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for number in range(3):
            path = f"/data/m{number}"
            file[f"{path}/positions"] = FRAMES + number
            file[f"{'train' if number else 'test'}/m{number}"] = link(path) if link else file[path]
        file["data/loop"] = h5py.SoftLink("/data")
    loaded = read(tmp_path)
    np.testing.assert_array_equal(
        loaded.sample.data.positions, np.vstack([*(FRAMES + 1), *(FRAMES + 2)])
    )
    assert (loaded.origin.other_splits, read(tmp_path, split="test").rows_total) == (["test"], 10)


def test_hdf5_reads_no_other_file_and_valine_is_no_split(tmp_path, read):
    with h5py.File(tmp_path / "mine.h5", "w") as file:
        file.create_group("secret").update(padded(ROWS))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["ala/positions"] = file["val/positions"] = FRAMES
        file["outside"] = h5py.ExternalLink(str(tmp_path / "mine.h5"), "/")
        file["by_way_of"] = h5py.SoftLink("/outside/secret")
    assert read(tmp_path / "a.h5").rows_total == 20


@pytest.mark.parametrize(
    "patterns",
    [
        {"text": "{label}/points/{n}.pts", "png": "{label}/seg_img/{n}.png"},
        {"text": "{label}/{n}.xyz", "png": "{label}/{n}.png", "png_": "{label}/{n}_back.png"},
        {"npy": "{label}/{n}.npy", "png": "previews/{n}.png", "png_": "thumbs/{n}.png"},
        {"text": "points/{label}/{n}.txt", "png": "renders/{label}/{n}.png"},
    ],
)
def test_previews_are_not_the_data(tmp_path, read, patterns):
    stored = {
        name: content + bytes(5000) * name.endswith("png")
        for name, content in files(**patterns).items()
    }
    loaded = read(write_files(tmp_path, stored))
    np.testing.assert_array_equal(loaded.sample.data.positions, POINTS)
    assert (classes(loaded), codes(loaded)[0]) == ("a" * 10 + "b" * 10, "files_ignored")
    assert read(tmp_path, config="*.png").sample.data.kind == "image"


@pytest.mark.parametrize(
    "others",
    [{"text": "labels/{n}.txt"}, {"text": "images/{n}.txt"}, {"png_": "images/{n}_mask.png"}],
)
def test_annotations_are_not_the_data(tmp_path, read, others):
    loaded = read(write_files(tmp_path, files(png="images/{n}.png", **others)))
    assert (loaded.sample.data.kind, loaded.rows_total) == ("image", 20)


def test_landmarks_beside_photographs_are_refused_with_the_way_to_the_photographs(
    tmp_path, refusal
):
    marks = {f"{n:02}.pts": b"version: 1\nn_points: 2\n{\n1.5 2\n3 4\n}\n" for n in range(20)}
    assert "a pattern like '*.png'" in refusal(write_files(tmp_path, files(png="{n}.png") | marks))


@pytest.mark.parametrize("mask", ["png", "seg.png"])
def test_a_photograph_is_read_and_not_its_mask(tmp_path, read, mask):
    photo = saved(lambda stream: Image.new("RGB", (8, 8), "white").save(stream, "JPEG"))
    stored = files(png=f"{{n}}.{mask}", cls="{n}.cls") | {f"{n:02}.jpg": photo for n in range(20)}
    put(
        tmp_path / "a.tar",
        tar_of({k: v.encode() if isinstance(v, str) else v for k, v in stored.items()}),
    )
    loaded = read(tmp_path)
    assert (loaded.sample.data.pixels.shape, codes(loaded)) == ((20, 3, 8, 8), ["one_picture"])
    assert read(tmp_path, columns=[f"image={mask}"]).sample.data.pixels.shape == (20, 1, 4, 4)


def test_a_row_of_arrays_and_json(tmp_path, read):
    stored = files(npy="plot 1.{n} m.pos.npy")
    for number, row in enumerate(ROWS):
        stored[f"plot 1.{number:02} m.z.npy"] = array(row.numbers)
        stored[f"plot 1.{number:02} m.json"] = json.dumps({"label": row.label})
    loaded = read(write_files(tmp_path, stored))
    np.testing.assert_array_equal(loaded.sample.data.positions, POINTS)
    assert (loaded.sample.data.kind, classes(loaded)) == ("molecule", "a" * 10 + "b" * 10)


def test_a_class_may_have_the_name_of_a_quantity(tmp_path, read):
    stored = {f"{letter}/{n}.npy": npy(ROWS[n]) for letter in "wxy" for n in range(2)}
    assert classes(read(write_files(tmp_path, stored))) == "wwxxyy"


def test_dots_in_a_name_make_no_row(tmp_path, read):
    assert read(write_files(tmp_path, files(png="{label}.{n}.png"))).rows_total == 20


@pytest.mark.parametrize(
    ("shape", "kind"), [((12, 12), "image"), ((12, 16, 3), "image"), ((12,) * 3, "volume")]
)
def test_an_array_file_for_each_picture(tmp_path, read, shape, kind):
    stored = {f"{n}.npy": array(RNG.integers(0, 256, shape, np.uint8)) for n in range(10)}
    loaded = read(write_files(tmp_path, stored))
    assert (loaded.sample.data.kind, loaded.rows_total) == (kind, 10)


def test_tables_that_list_the_files_of_each_split(tmp_path, read):
    stored = files(png="images/{n}.png")
    for split, numbers in {"train": range(4, 20), "test": [3, 1]}.items():
        lines = [f"{n % 3},{n:02},{'xy'[n > 2 and n % 2]}" for n in numbers]
        stored[f"{split}.csv"] = "\n".join(["fold,image_id,label", *lines])
    loaded = read(write_files(tmp_path, stored))
    assert (classes(loaded), codes(loaded)) == ("xy" * 8, ["table_joined", "files_ignored"])
    assert classes(read(tmp_path, split="test")) == "xy"


def test_clouds_as_text_with_lists_of_their_splits(tmp_path, read):
    stored = files(text="{label}/{label}_{n}.txt") | {"shape_names.txt": "a\nb\n"}
    stored |= {"set_train.txt": "a_00\na_01\nb_10\nb_11\n", "set_test.txt": "a_02\nb_12\nb_13\n"}
    assert classes(read(write_files(tmp_path, stored))) == "aabb"


def test_a_table_about_other_things_is_left_alone(tmp_path, read):
    stored = files(png="{label}/{n}.png") | {"scores.csv": "epoch,label\n10,x\n11,y\n12,x\n"}
    loaded = read(write_files(tmp_path, stored))
    assert (classes(loaded), codes(loaded)) == ("a" * 10 + "b" * 10, ["files_ignored"])


def test_prose_is_refused_from_its_first_lines(hub, refusal):
    put(hub.root / "lab/prose/book.txt", "It was a dark and stormy night.\n" * 50_000)
    assert "no lines of x, y and z" in refusal("lab/prose")
    assert hub.bytes_served(r"\.txt") < 5000


@pytest.mark.parametrize("name", ["a.lmdb", "train/data.mdb", "a.pkl", "a.pt"])
def test_pickles_are_refused_by_name_with_the_way_forward(tmp_path, refusal, name):
    assert f"{name} holds pickles" in refusal(write_files(tmp_path, {name: b"\x80\x04"}))


def test_the_shards_of_a_table_of_points_are_no_clouds(tmp_path, refusal):
    import pandas as pd

    for shard in range(8):
        frame = pd.DataFrame(FRAMES[shard], columns=list("xyz"))
        put(tmp_path / f"data/train-0000{shard}-of-00008.parquet", frame.to_parquet())
    assert "add a molecule_id column" in refusal(tmp_path)


def test_a_row_per_atom_past_the_budget(hub, read):
    (folder := hub.root / "lab/set").mkdir(parents=True)
    FORMATS["atoms.parquet"](folder / "a.parquet", rows := rows_of([6] * 100))
    size = (folder / "a.parquet").stat().st_size
    loaded = read("lab/set", max_download=size // 4)
    assert "head_sample" in codes(loaded) and 10 < loaded.rows_used < 100
    expected = np.vstack([row.points for row in rows[: loaded.rows_used]])
    np.testing.assert_array_equal(loaded.sample.data.positions, expected)


@pytest.mark.parametrize(
    "names",
    [
        [f"{n}e{n}f{n}" for n in range(20)],
        [f"{word}_{n}" for word in ("cell", "cloud", "face_mask", "chair") for n in range(5)],
        ["sample", *(f"chair_{n}" for n in range(19))],
        ["x", *"abcdefghijklmnopqst"],
    ],
    ids=["hashes", "classes", "one vague name", "letters"],
)
def test_names_that_only_look_like_quantities(tmp_path, read, names):
    loaded = read(write_files(tmp_path, {f"{name}.npy": npy(ROWS[0]) for name in names}))
    assert (loaded.rows_total, codes(loaded)) == (20, [])


def test_an_unknown_quantity_is_a_column_and_a_guess(tmp_path, read):
    stored = {"7_coords.npy": FRAMES, "7_homo.npy": np.arange(10.0), "7_segment20.npy": FORCES}
    loaded = read(write_files(tmp_path, {n: array(v) for n, v in stored.items()}), labels=["homo"])
    assert (loaded.rows_total, codes(loaded)) == (10, ["files_joined"])


@pytest.mark.parametrize("stored", [{"text": "{n}.txt"}, {"npy": "{n}.npy"}])
def test_points_and_a_picture_of_the_same_name(tmp_path, read, stored):
    cloud = ROWS[0]._replace(points=RNG.normal(size=(12, 3)))
    clouds = {name: (npy if "npy" in stored else text)(cloud) for name in files(**stored)}
    loaded = read(write_files(tmp_path, files(png="{n}.png") | clouds))
    assert loaded.sample.data.sizes.tolist() == [12] * 20
    assert codes(loaded)[0] in ("files_ignored", "picture_beside")


@pytest.mark.parametrize(
    ("patterns", "rows"),
    [
        ({"png": "{n}.happy.png", "png_": "{n}.sad.png"}, 40),
        ({"png": "thumbs_up/{n}.png", "png_": "fist/{n}.png"}, 40),
        ({"png": "images/mask/{n}.png", "png_": "images/no_mask/{n}.png"}, 40),
        ({"png": "train/{n}.png", "png_": "train_masks/{n}_mask.png"}, 20),
        ({"png": "rgb/{n}.png", "png_": "depth/{n}.png"}, 20),
        ({"png": "a/{n}.png", "png_": "b/{n}.png", "text": "cad/model_{n}.pts"}, 40),
    ],
)
def test_which_pictures_are_rows(tmp_path, read, patterns, rows):
    stored = files(**patterns) | {"info.json": "{}"}
    stored |= {name: content + bytes(2000) for name, content in stored.items() if "png" in name}
    loaded = read(write_files(tmp_path, stored))
    assert (loaded.sample.data.kind, loaded.rows_total) == ("image", rows)


def test_test_images_get_neither_made_up_labels_nor_those_of_their_namesakes(tmp_path, read):
    stored = files(png="train/{n}.png", png_="test/{n}.png")
    for name, labels in {"labels.csv": "xy", "sample_submission.csv": "ab"}.items():
        stored[name] = "id,label\n" + "".join(f"{n:02},{labels[n % 2]}\n" for n in range(20))
    assert classes(read(write_files(tmp_path, stored))) == "xy" * 10
    assert read(tmp_path, split="test").sample.labels == ()


def test_a_folder_for_each_object_is_a_unit_and_no_class(tmp_path, read):
    loaded = read(write_files(tmp_path, files(text="o{n}/scan.pts", text_="o{n}/part.pts")))
    assert (loaded.sample.labels, loaded.sample.units.tolist()) == (
        (),
        np.repeat(range(20), 2).tolist(),
    )


def test_splits_that_datasets_pools_for_their_capitals_are_named(tmp_path, read):
    loaded = read(write_files(tmp_path, files(png="Training/{n}.png", png_="Test/{n}.png")))
    assert (loaded.rows_total, codes(loaded)) == (40, ["splits_pooled"])


def test_valine_is_no_split(tmp_path, read):
    for name in ("ala", "gly", "val"):
        FORMATS["rows.extxyz"](tmp_path / f"{name}.xyz", ROWS)
    assert read(tmp_path).rows_total == 60
    row = {"pos": FRAMES[0].tolist()}
    put(tmp_path / "a.json", json.dumps({"ala": [row] * 2, "val": [row] * 3}))
    assert read(tmp_path / "a.json").rows_total == 5


def test_a_molecule_that_runs_on_into_the_next_shard(tmp_path, read):
    atoms = long(ROWS).rename(columns={"molecule_id": "calc_id"})
    for number, part in enumerate([atoms[:41], atoms[41:]]):
        put(tmp_path / f"data/train-0000{number}-of-00002.parquet", part.to_parquet(index=False))
    assert read(tmp_path).sample.data.sizes.tolist() == [3, 4, 5, 6] * 5
