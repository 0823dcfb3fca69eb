"""A folder means to us what it means to `load_dataset`."""

import json
import tempfile
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from symaudit.tasks.loading import DataOptions, load, resolve

from .writers import codes, png, put, rows_of, wide

ROWS = rows_of([3, 4, 5, 6] * 3)


def write_card(folder, header):
    put(
        folder / "README.md",
        f"---\n{header if isinstance(header, str) else yaml.dump(header)}\n---\n",
    )


def theirs(folder, config=None):
    return datasets.load_dataset(str(folder), config, cache_dir=str(folder.parent / "cache"))


def check_files(folder, paths, header=None):
    """Each file holds one row, which says what its number is."""
    for number, path in enumerate(paths):
        put(folder / path, json.dumps({"pos": [[number, 0.5, 0], [1, 2, 3]]}) + "\n")
    if header:
        write_card(folder, header)
    [default] = resolve(str(folder), DataOptions(split=next(iter(found := theirs(folder)))))
    assert {default.split, *default.other_splits} == set(found)
    assert default.config == found[default.split].config_name
    for split, rows in found.items():
        [target] = resolve(str(folder), DataOptions(split=split))
        numbers = load(target, DataOptions()).sample.data.positions[::2, 0]
        assert sorted(numbers) == sorted(row["pos"][0][0] for row in rows)


@pytest.mark.parametrize(
    ("paths", "configs"),
    [
        (["a", "deep/er/b", ".hidden/c", "__x__/d"], None),
        (["data/full-00000-of-00001", "data/val-00000-of-00001"], None),
        (["my_train_1", "dev", "latest"], None),
        (["train/0", "x/testing/0", "x/contest/0", "x/Test/0"], None),
        (["a/1", "b/1"], "- {config_name: c, data_files: 'a/*'}"),
        (["a/b/1", "a/.c/1", "a/.2", "2"], "- {config_name: c, data_files: ['a/**']}"),
        ([".data/1", "2"], "- {config_name: c, data_files: '.data/*'}"),
        (["a/train", "a/test", "b/train"], "- {config_name: c, data_dir: a}"),
        (["c/1", "2"], "- {config_name: c}"),
        (
            ["a/1", "b/1"],
            "- {config_name: a, data_dir: a}\n- {config_name: b, data_dir: b, default: 1}",
        ),
        (
            ["1", "a/1", "a/2", "a/3"],
            "- {config_name: c, data_dir: a, data_files: [{split: x, path: '[12].*'}]}",
        ),
        (
            ["test", "x"],
            "- {config_name: 7a, data_files: [{split: train, path: [test.jsonl, ./x*]}]}",
        ),
    ],
)
def test_configs_and_splits(tmp_path, paths, configs):
    check_files(tmp_path / "set", [f"{p}.jsonl" for p in paths], configs and f"configs:\n{configs}")


NAMES = st.sampled_from(["train", "test_2", "my-val", "dev3", "trainval", "latest", "a", "eval.b"])


@settings(derandomize=True, max_examples=15, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sets(st.lists(NAMES, min_size=1, max_size=3).map("/".join), min_size=1, max_size=5))
def test_any_names_imply_the_same_splits(tmp_path, paths):
    check_files(Path(tempfile.mkdtemp(dir=tmp_path), "set"), [f"{p}.jsonl" for p in sorted(paths)])


def test_the_yaml_file_overrules_the_card(tmp_path):
    put(tmp_path / "set/.huggingface.yaml", "configs:\n- {config_name: b, data_files: 'b*'}")
    check_files(tmp_path / "set", ["a.jsonl", "b.jsonl"], "configs:\n- {config_name: a}")


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_a_card_declares_the_classes(tmp_path, read, suffix):
    frame, folder = wide(ROWS)[["pos"]].assign(species_of_tree=[2, 0, 1] * 4), tmp_path / "set"
    put(
        folder / f"a.{suffix}",
        frame.to_parquet() if suffix == "parquet" else frame.to_json(orient="records", lines=True),
    )
    names = {"class_label": {"names": {"0": "yew", "1": "oak", "2": "ash"}}}
    features = [
        {"name": "pos", "list": {"list": "float64"}},
        {"name": "species_of_tree", "dtype": names},
    ]
    write_card(folder, {"dataset_info": {"features": features}})
    rows, [label] = theirs(folder)["train"], read(folder).sample.labels
    expected = rows.features["species_of_tree"].int2str(list(rows["species_of_tree"]))
    assert [label.classes[value] for value in label.values] == expected
    [before] = resolve(str(folder), DataOptions())
    put(folder / "README.md", (folder / "README.md").read_text().replace("yew", "elm"))
    assert resolve(str(folder), DataOptions())[0].declared != before.declared


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", "[[1,2,3],[4,5,6]]:7.5\n" * 2, {"sep": ":", "column_names": ["pos", "energy"]}),
        ("a.csv", "x;y;z\npos;energy\n[[1,2,3],[4,5,6]];7.5\n", {"delimiter": ";", "skiprows": 1}),
        (
            "a.csv",
            'pos,energy,é\n"[[1,2,3],[4,5,6]]",7.5,é\n'.encode("latin-1"),
            {"encoding": "latin-1"},
        ),
        (
            "a.json",
            json.dumps(
                {
                    "old": [{"pos": [[0, 0, 1]]}],
                    "new": [{"pos": [[1, 2, 3], [4, 5, 6]], "energy": 7.5}],
                }
            ),
            {"field": "new"},
        ),
    ],
)
def test_a_card_says_how_its_files_are_parsed(tmp_path, read, name, content, options):
    put((folder := tmp_path / "set") / name, content)
    write_card(folder, {"configs": [{"config_name": "default", "data_files": name, **options}]})
    rows, sample = theirs(folder)["train"], read(folder).sample
    assert sample.labels[0].values.tolist() == list(rows["energy"])
    assert sample.data.positions.tolist() == [[1, 2, 3], [4, 5, 6]] * len(rows)


def test_an_option_that_we_do_not_apply_is_named(tmp_path, read):
    put(tmp_path / "a.parquet", wide(ROWS).to_parquet())
    write_card(tmp_path, "configs:\n- {config_name: c, filters: [[label, '==', a]]}")
    assert codes(read(tmp_path)) == ["card_option_ignored"]


@pytest.mark.parametrize(
    "options", [{}, {"drop_metadata": True, "drop_labels": False}, {"drop_labels": True}]
)
def test_an_image_folder_with_metadata(tmp_path, read, options):
    folder = tmp_path / "set"
    for split in ("train", "test"):
        names = [f"{row.label}/{number:02}.png" for number, row in enumerate(ROWS)]
        for name, row in zip(names, ROWS, strict=True):
            put(folder / split / name, png(row))
        table = pd.DataFrame({"file_name": names[2:], "label": [split, "other"] * 5})
        table.to_csv(folder / split / "metadata.csv", index=False)
    write_card(folder, {"configs": [{"config_name": "default", **options}]})
    for split, rows in theirs(folder).items():
        sample = read(folder, split=split).sample
        found = [[label.classes[value] for value in label.values] for label in sample.labels]
        assert found == [list(rows[name]) for name in rows.column_names if name == "label"]
        np.testing.assert_allclose(
            sample.data.pixels[:, 0] * 255, [np.asarray(r["image"]) for r in rows], atol=1e-4
        )


def test_what_save_to_disk_wrote(tmp_path, read):
    rows = datasets.Dataset.from_pandas(wide(ROWS)).class_encode_column("label")
    splits = datasets.DatasetDict(train=rows, holdout=rows.select([0, 11]))
    splits.save_to_disk(tmp_path, num_shards={"train": 3, "holdout": 1})
    splits.save_to_disk(tmp_path)  # leaves the earlier shards behind
    datasets.load_from_disk(tmp_path).map(lambda row: {"more": 1})  # and this its caches
    assert len(list(tmp_path.glob("train/*.arrow"))) > 2
    for split, stored in datasets.load_from_disk(tmp_path).items():
        for loaded in (read(tmp_path, split=split), read(tmp_path / split)):
            np.testing.assert_array_equal(loaded.sample.data.positions, np.vstack(stored["pos"]))
            [label] = loaded.sample.labels
            assert (label.classes, label.values.tolist()) == (("a", "b"), list(stored["label"]))
            assert codes(loaded) == []


def test_a_listed_file_that_is_missing_is_named(tmp_path, read):
    datasets.Dataset.from_pandas(wide(ROWS)).save_to_disk(tmp_path, num_shards=3)
    next(tmp_path.glob("*00001-of*")).unlink()
    assert codes(read(tmp_path)) == ["files_missing"]
