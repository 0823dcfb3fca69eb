"""Every row, column, split and config reaches the copy, from any source."""

import json

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from symaudit.tasks.reposing import shards, stored

from ..loading.writers import FORMATS, containers, files_of, put, rows_of, write_files

POINTS = np.random.default_rng(0).normal(size=(12, 5, 3))
MOLECULES = {"pos": POINTS.tolist(), "z": [[6, 7, 8, 1, 1]] * 12}


def elements(copy):
    return np.array(copy.table["applied_pose"].to_pylist())


@pytest.mark.parametrize("name", FORMATS)
def test_the_copy_is_read_as_its_source_in_other_poses(name, tmp_path, repose, read):
    FORMATS[name](tmp_path / name, rows_of([3, 4, 5, 6] * 2))
    copy = repose(tmp_path)
    before, after = read(tmp_path).sample, copy.loaded().sample
    assert after.data.kind == before.data.kind
    [old], [new] = before.labels, after.labels
    assert (new.name, new.classes, [*new.values]) == (old.name, old.classes, [*old.values])
    poses = [np.array(each) for each in copy.table["applied_pose"].to_pylist()]
    if name.startswith("picture"):
        turns = [round(np.arctan2(g[1, 0], g[0, 0]) / (np.pi / 2)) for g in poses]
        expected = [np.rot90(p, k, (1, 2)) for p, k in zip(before.data.pixels, turns, strict=True)]
        np.testing.assert_array_equal(after.data.pixels, expected)
        return
    olds, news = (np.split(s.data.positions, s.data.sizes.cumsum()[:-1]) for s in (before, after))
    for g, old, new in zip(poses, olds, news, strict=True):
        np.testing.assert_allclose(new[g] if g.ndim == 1 else new @ g, old, atol=1e-5)
    assert not np.allclose(after.data.positions, before.data.positions)


def test_splits_within_archives_are_kept(tmp_path, repose):
    for split, count in {"train": 4, "test": 2}.items():
        (tmp_path / "plain" / split).mkdir(parents=True)
        FORMATS["rows.extxyz"](tmp_path / "plain" / split / "a.extxyz", rows_of([4] * count))
    for _, files in zip(range(4), containers(files_of(tmp_path / "plain")), strict=False):
        copy = repose(write_files(tmp_path / "packed", files[1]))
        found = {p.name[:4]: pq.read_metadata(p).num_rows for p in copy.folder.rglob("*.parquet")}
        assert found == {"trai": 4, "test": 2}


def test_load_dataset_finds_the_same_configs_splits_and_features(tmp_path, repose):
    features = datasets.Features(
        pos=datasets.Array2D((None, 3), "float32"),
        z=datasets.List(datasets.Value("int8")),
        stress=datasets.Array2D((3, 3), "float64"),
        family=datasets.ClassLabel(names=["b", "a"]),
        notes={
            "dipole": datasets.List(datasets.Value("float32"), length=3),
            "tag": datasets.ClassLabel(names=["x"]),
        },
        when=datasets.Value("timestamp[ms]"),
    )
    notes = [{"dipole": [1, 2, 3], "tag": 0}, None] * 6
    extra = {
        "stress": [np.diag([1, 2, 3])] * 12,
        "family": [0, 1] * 6,
        "notes": notes,
        "when": range(12),
    }
    rows = datasets.Dataset.from_dict(MOLECULES | extra, features)
    rows.to_parquet(tmp_path / "a/train.parquet")
    rows.select(range(5)).to_parquet(tmp_path / "a/test.parquet")
    rows.select(range(3)).to_parquet(tmp_path / "b/train.parquet")
    put(tmp_path / "c/train.csv", "text\nhello\n")
    configs = "".join(
        f"- {{config_name: {c}, data_dir: {c}, default: {c == 'b'}}}\n" for c in "abc"
    )
    put(tmp_path / "README.md", f"---\nconfigs:\n{configs}---\n")
    copy = repose(tmp_path)
    assert copy.dataset().num_rows == {"train": 3}
    found = copy.dataset("a")
    assert found.num_rows == {"train": 12, "test": 5}
    assert found["test"].remove_columns("applied_pose").features == features
    first, second = found["train"].select(range(2))
    g = np.array(first["applied_pose"])
    np.testing.assert_allclose(first["stress"], g @ np.diag([1, 2, 3]) @ g.T)
    np.testing.assert_allclose(first["notes"]["dipole"], g @ [1, 2, 3], atol=1e-6)
    assert second["notes"] is None
    assert "config c is left out" in copy.notes
    # A split has poses of its own, and the same ones when it is copied alone.
    alone = repose(tmp_path, config="a", split="test").table["applied_pose"].to_pylist()
    assert alone == found["test"].data["applied_pose"].to_pylist()
    assert alone[0] != first["applied_pose"]


def test_the_poses_follow_the_seed_and_not_the_batches(parquet, repose, monkeypatch):
    source = parquet(MOLECULES | {"id": range(12)})
    first, again = repose(source), repose(source)
    assert files_of(first.folder) == files_of(again.folder)
    assert not np.allclose(elements(repose(source, seed=1)), elements(first))
    monkeypatch.setattr(stored, "_BATCH_ROWS", 5)
    monkeypatch.setattr(shards, "_SHARD_BYTES", 1)
    cut = repose(source)
    assert len(list(cut.folder.rglob("*.parquet"))) == 3
    assert cut.table.equals(first.table)


def test_a_copy_of_a_copy_gets_new_poses_in_a_new_column(parquet, repose):
    first = repose(parquet(MOLECULES), "mirror-x")
    second = repose(first.folder, "mirror-x")
    assert second.table["applied_pose"] == first.table["applied_pose"]
    assert second.table["applied_pose_2"] != second.table["applied_pose"]
    assert second.loaded().columns == {"positions": "pos", "species": "z"}


def test_the_element_is_not_taken_for_three_atoms(parquet, repose):
    copy = repose(parquet({"water": POINTS[:, :3].tolist(), "z": [[8, 1, 1]] * 12}))
    assert copy.loaded().columns["positions"] == "water"


def test_types_are_settled_by_all_the_rows(tmp_path, repose, monkeypatch):
    monkeypatch.setattr(stored, "_BATCH_ROWS", 2)
    rows = [
        {"pos": [[0, 1, 2], [3, 4, 6]], "n_up": 1, "meta": {"a": [{"b": 1}]}} for _ in range(70)
    ]
    rows[-1] |= {"n_up": 0.5, "dipole": [0, 0, 1], "meta": {"c": "late"}}
    put(tmp_path / "rows.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))
    first, *_, last = repose(tmp_path).rows
    assert (first["n_up"], last["n_up"], first["dipole"]) == (1, 0.5, None)
    assert (first["meta"], last["meta"]["c"]) == ({"a": [{"b": 1}], "c": None}, "late")
    np.testing.assert_allclose(last["dipole"], np.array(last["applied_pose"])[:, 2])


def test_a_name_that_reads_as_a_number_keeps_its_spelling(tmp_path, repose):
    put(
        tmp_path / "rows.csv",
        "code,pos\n" + "".join(f'{c},"[[0,1,2],[3,4,6]]"\n' for c in ("1e10", "1abc")),
    )
    assert repose(tmp_path).table["code"].to_pylist() == ["1e10", "1abc"]


def test_a_word_for_no_value_leaves_a_column_numeric(tmp_path, repose):
    lines = "".join(f'{energy},"[[0,1,2],[3,4,6]]"\n' for energy in ("1.50", "N/A"))
    put(tmp_path / "rows.csv", f"energy,pos\n{lines}")
    assert repose(tmp_path).table["energy"].to_pylist() == [1.5, None]


def test_a_map_becomes_a_list_that_datasets_can_open(parquet, repose):
    counts = pa.array([[("C", 1)]] * 12, pa.map_(pa.string(), pa.int8()))
    rows = repose(parquet(MOLECULES | {"counts": counts})).dataset()["train"]
    assert rows[0]["counts"] == [{"key": "C", "value": 1}]


def test_bonds_and_faces_are_kept(tmp_path, repose):
    from rdkit import Chem

    molecule = Chem.MolFromSmiles("C=[NH+]C |(0,0,0;1,0,1;2,1,0)|")
    molecule.SetProp("_Name", "imine")
    put(tmp_path / "a.sdf", Chem.MolToMolBlock(molecule))
    [row] = repose(tmp_path / "a.sdf").rows
    assert (row["title"], row["bond_index"]) == ("imine", [[0, 1], [1, 2]])
    assert (row["bond_orders"], row["formal_charges"]) == ([2, 1], [0, 1, 0])
    for suffix in ("off", "obj", "ply", "stl"):
        FORMATS[f"cloud.{suffix}"](tmp_path / suffix / f"a.{suffix}", rows_of([4]))
        assert repose(tmp_path / suffix).rows[0]["faces"] == [[0, 1, 2], [0, 2, 3]]


def test_what_is_not_read_is_named(tmp_path, repose):
    np.savez(tmp_path / "rows.npz", coords=POINTS, basis=np.ones((50, 50)))
    put(tmp_path / "splits.yaml", "a: 1")
    copy = repose(tmp_path)
    assert "the array 'basis'" in copy.notes
    assert "splits.yaml" in copy.notes


def test_a_row_that_cannot_be_read_keeps_its_place(tmp_path, repose):
    line = json.dumps({"pos": POINTS[0].tolist()})
    put(tmp_path / "rows.jsonl", f"{line}\n{line}\n{{broken}}\n{line}\n")
    copy = repose(tmp_path)
    assert [row["pos"] is None for row in copy.rows] == [False, False, True, False]
    assert "row 2 of rows.jsonl" in copy.notes


def test_a_hub_dataset_is_copied_whole_or_refused(hub, repose, refusal):
    for shard in range(3):
        (folder := hub.root / "lab/set/data").mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(MOLECULES), folder / f"train-{shard}.parquet", row_group_size=5)
    put(hub.root / "lab/set/LICENSE", "Be kind.")
    assert "--max-download" in refusal("lab/set", budget=5000)
    assert not hub.bytes_served(r"\.parquet")
    copy = repose("lab/set")
    np.testing.assert_allclose(copy.table["pos"].to_pylist() @ elements(copy), [*POINTS] * 3)
    assert (copy.folder / "LICENSE").read_text() == "Be kind."
    assert "symaudit repose lab/set --out DIR --revision " in copy.card


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.h5", "picture.png"])
def test_the_hub_gives_the_same_copy_as_a_folder(name, hub, repose):
    (folder := hub.root / "lab/set").mkdir(parents=True)
    FORMATS[name](folder / name, rows_of([3, 4, 5, 6]))
    assert repose("lab/set").table.equals(repose(folder).table)


def test_a_missing_shard_is_refused(parquet, tmp_path, refusal):
    parquet(MOLECULES)
    files = "[data.parquet, lost.parquet]"
    put(tmp_path / "README.md", f"---\nconfigs:\n- {{config_name: a, data_files: {files}}}\n---\n")
    assert "lost.parquet" in refusal(tmp_path)
