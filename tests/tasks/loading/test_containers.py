"""A container changes neither the rows, nor their labels, nor their split."""

import os
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from symaudit.symmetry.errors import InputError
from symaudit.tasks.loading import DataOptions, load, resolve

from .writers import (
    CODECS,
    FORMATS,
    codes,
    containers,
    files_of,
    png,
    put,
    rows_of,
    tar_of,
    write_files,
    zip_of,
)


def check(loaded, rows, name):
    data, [label] = loaded.sample.data, loaded.sample.labels
    assert [label.classes[value] for value in label.values] == [row.label for row in rows]
    if name.startswith("picture"):
        np.testing.assert_allclose(data.pixels[:, 0] * 255, [r.picture() for r in rows], atol=1e-4)
        return
    assert data.sizes.tolist() == [len(row.points) for row in rows]
    np.testing.assert_allclose(data.positions, np.vstack([row.points for row in rows]), atol=1e-9)
    if not name.startswith("cloud"):
        assert data.species.tolist() == [number for row in rows for number in row.numbers]


SIZES = st.lists(st.integers(3, 6), min_size=4, max_size=6)


@pytest.mark.parametrize("name", FORMATS)
@settings(
    derandomize=True,
    max_examples=2,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(train=SIZES, test=SIZES, seed=st.integers(0, 999))
def test_every_format_in_every_container(hub, tmp_path, read, name, train, test, seed):
    splits = {"train": rows_of(train, seed), "test": rows_of(test, seed + 1)}
    root = Path(tempfile.mkdtemp(dir=tmp_path))
    for split, rows in splits.items():
        (root / "plain" / split).mkdir(parents=True)
        FORMATS[name](root / "plain" / split / name, rows)
    files = files_of(root / "plain")
    drawn = read(root / "plain", split="test", rows=len(test) - 1, seed=seed).row_numbers
    write_files(hub.root / "lab/set", files)
    sources = {"folder": root / "plain", "Hub": "lab/set"}
    sources |= {how: write_files(root / how, packed) for how, packed in containers(files)}
    for source in sources.values():
        check(read(source), splits["train"], name)
        part = read(source, split="test", rows=len(test) - 1, seed=seed)
        assert (part.row_numbers, part.rows_total) == (drawn, len(test))
        check(part, [splits["test"][number] for number in drawn], name)


ROWS = rows_of([3, 4, 5, 6] * 5, 0)
PICTURES = {f"{row.label}/{number:02}.png": png(row) for number, row in enumerate(ROWS)}


def test_an_archive_for_each_class_or_shard(tmp_path, read):
    def part(label):
        return {name[2:]: content for name, content in PICTURES.items() if name[0] == label}

    classes = write_files(tmp_path / "x", {"a.zip": zip_of(part("a")), "b.zip": zip_of(part("b"))})
    check(read(classes), ROWS, "picture")
    shards = {"set-00.tar": tar_of(part("a")), "set-01.tar": tar_of(part("b"))}
    assert read(write_files(tmp_path / "y", shards)).sample.labels == ()


def test_what_other_systems_leave_in_an_archive(tmp_path, read):
    litter = {"__MACOSX/a/._00.png": b"x", "a/._01.png": b"x", "a/.DS_Store": b"x"}
    windows = {name.replace("/", "\\"): content for name, content in PICTURES.items()}
    check(read(write_files(tmp_path / "x", {"a.zip": zip_of(windows | litter)})), ROWS, "picture")
    dotted = {f"./{name}": content for name, content in (PICTURES | litter).items()}
    packed = {"a.tgz": CODECS["gz"](tar_of(dotted))}
    check(read(write_files(tmp_path / "y", packed)), ROWS, "picture")


def test_the_content_tells_the_compression(tmp_path, read):
    check(
        read(write_files(tmp_path / "x", {"a.tar": CODECS["gz"](tar_of(PICTURES))})),
        ROWS,
        "picture",
    )
    FORMATS["rows.parquet"](tmp_path / "rows.parquet.gzip", ROWS)
    check(read(tmp_path / "rows.parquet.gzip"), ROWS, "rows")


def test_a_hard_link_in_a_tar_is_a_file_and_no_member_is_written_by_name(tmp_path, read):
    write_files(tmp_path / "x", PICTURES)
    os.link(tmp_path / "x/a/00.png", tmp_path / "x/b/99.png")
    (tmp_path / "x/b/98.png").symlink_to(tmp_path / "x/a/00.png")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(tmp_path / "x", "../escaped")
    assert read(tmp_path / "a.tar").rows_total == 21
    assert not (tmp_path.parent / "escaped").exists()


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.zip"])
@pytest.mark.parametrize("keep", [2100, 2600])
def test_a_cut_off_archive_is_refused(tmp_path, refusal, name, keep):
    content = zip_of(PICTURES) if name == "a.zip" else tar_of(PICTURES)
    put(
        tmp_path / name,
        CODECS["gz"](content)[: keep // 4] if name.endswith("gz") else content[:keep],
    )
    assert f"{name} is cut off" in refusal(tmp_path / name)


def test_a_split_that_the_archive_lacks(tmp_path, refusal):
    files = {f"{split}/{name}": PICTURES[name] for split in ("val", "test") for name in PICTURES}
    source = write_files(tmp_path / "x", {"a.zip": zip_of(files)})
    assert "choose validation, test with --split" in refusal(source)
    assert "Did you mean 'test'?" in refusal(source, split="tets")
    assert "train" in refusal(write_files(source, {"a.zip": zip_of(PICTURES)}), split="test")


@pytest.mark.parametrize("suffix", ["tar", "tar.gz"])
def test_shards_past_the_budget(hub, read, encode, suffix):
    random = np.random.default_rng(0)
    for shard in range(3):
        files = {}
        for number in range(60):
            files[f"{number:02}.png"] = encode(random.integers(0, 256, (32, 32, 3), np.uint8))
            files[f"{number:02}.cls"] = b"%d" % shard
        content = tar_of(files) if suffix == "tar" else CODECS["gz"](tar_of(files))
        put(hub.root / f"lab/set/{shard:03}.{suffix}", content)
    loaded = read("lab/set", max_download=300_000)
    assert hub.bytes_served(r"\.tar") <= 300_000
    assert codes(loaded) == ["head_sample", "download_budget"]
    assert (loaded.rows_total, loaded.rows_skipped) == (None, 0) and loaded.rows_used > 45
    assert loaded.sample.labels[0].values.tolist() == loaded.sample.clusters.tolist()


def test_one_large_file_in_a_tar_is_read_as_far_as_the_budget_goes(tmp_path, read, refusal):
    for name in ("rows.extxyz", "rows.npz"):
        FORMATS[name](tmp_path / name, rows_of([6] * 400, 0))
        put(tmp_path / f"{name}.tar", tar_of({name: (tmp_path / name).read_bytes()}))
    loaded = read(tmp_path / "rows.extxyz.tar", max_download=50_000)
    assert "head_sample" in codes(loaded) and 50 < loaded.rows_used < 400
    assert "raise --max-download" in refusal(tmp_path / "rows.npz.tar", max_download=50_000)


def test_no_link_is_followed_out_of_the_folder(tmp_path, read, refusal):
    mine, source = write_files(tmp_path / "mine", PICTURES), tmp_path / "set"
    source.mkdir()
    (source / "train").symlink_to("../mine")
    assert "not followed (train)" in refusal(source)
    write_files(source / "own", PICTURES)
    (source / "own/a/secret.png").symlink_to(mine / "a/00.png")
    (source / "own/b/inside.png").symlink_to("../a/00.png")
    loaded = read(source)
    assert (loaded.rows_total, codes(loaded)) == (21, ["links_not_followed"])


def test_the_cache_of_the_hub_is_made_of_links(hub, read):
    from huggingface_hub import snapshot_download

    write_files(hub.root / "lab/set", PICTURES)
    snapshot = Path(snapshot_download("lab/set", repo_type="dataset"))
    assert (snapshot / "a/00.png").is_symlink()
    check(loaded := read(snapshot), ROWS, "picture")
    assert codes(loaded) == []


def test_a_name_that_is_not_utf8(tmp_path, read):
    source = write_files(tmp_path / "set", PICTURES)
    (source / "b").rename(source / os.fsdecode(b"caf\xe9"))
    assert read(source).sample.labels[0].classes == ("a", "caf\\xe9")


@pytest.fixture
def table_of_paths(hub):
    folder = write_files(hub.root / "lab/set/images", PICTURES).parent
    table = {"path": [f"images/{name}" for name in PICTURES], "label": [r.label for r in ROWS]}
    pd.DataFrame(table).to_csv(folder / "rows.csv", index=False)
    put(folder / "README.md", "---\nconfigs:\n- {config_name: c, data_files: rows.csv}\n---\n")
    return folder


@pytest.mark.parametrize("on_hub", [False, True])
def test_a_changed_image_changes_the_fingerprint_of_its_table(table_of_paths, read, on_hub):
    source = "lab/set" if on_hub else str(table_of_paths)
    check(read(source), ROWS, "picture")
    [before] = resolve(source, DataOptions())
    put(table_of_paths / "images/a/00.png", PICTURES["a/01.png"])
    assert resolve(source, DataOptions())[0].fingerprint != before.fingerprint
    if not on_hub:
        with pytest.raises(InputError, match="changed during the audit"):
            load(before, DataOptions())


def test_images_named_by_path_count_towards_the_budget(hub, table_of_paths, read):
    loaded = read("lab/set", max_download=1500)
    assert hub.bytes_served(r"\.(png|csv)") <= 1500
    assert codes(loaded) == ["download_budget"] and 8 < loaded.rows_used < 20
    check(loaded, [ROWS[number] for number in loaded.row_numbers], "picture")


@pytest.mark.parametrize("columns", [[], ["image=path"]])
def test_a_table_of_paths_without_a_card(table_of_paths, read, columns):
    (table_of_paths / "README.md").unlink()
    table = pd.read_csv(table_of_paths / "rows.csv").assign(label=["x", "y"] * 10)
    (table_of_paths / "rows.csv").unlink()
    stored = table.assign(path=[{"bytes": None, "path": path} for path in table.path])
    stored.to_parquet(table_of_paths / "rows.parquet")
    for path in table.path:
        put(table_of_paths / path, (table_of_paths / path).read_bytes() + bytes(500))
    rows = [row._replace(label=label) for row, label in zip(ROWS, table.label, strict=True)]
    check(read(table_of_paths, columns=columns), rows, "picture")


def test_a_sample_of_named_images_comes_first_again_before_a_fresh_one(table_of_paths):
    [target] = resolve(str(table_of_paths), options := DataOptions(rows=10, max_download=1000))
    first = load(target, options).row_numbers
    both = load(target, options, without=first, after_first=True).row_numbers
    assert both[: len(first)] == first and len(first) < 10 < len(set(both))


def test_a_head_that_holds_only_another_split_is_refused(tmp_path, refusal):
    files = {f"{split}/{name}": PICTURES[name] for split in ("test", "train") for name in PICTURES}
    put(tmp_path / "a.tar", tar_of(files))
    assert "the train split of a.tar takes" in refusal(tmp_path, max_download=18_000)


def test_links_within_the_folder_name_its_splits_and_double_no_row(tmp_path, read):
    write_files(tmp_path / "all", PICTURES)
    (tmp_path / "latest").symlink_to("all")
    (tmp_path / "all/loop").symlink_to("..")
    assert read(tmp_path).rows_total == 20
    write_files(tmp_path / "more", PICTURES)
    (tmp_path / "train").symlink_to("all")
    check(read(tmp_path), ROWS, "picture")
