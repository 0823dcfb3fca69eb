import struct
import zlib

import numpy as np
import pytest

from symaudit.tasks.loading.readers.positions import assembly

from .costly import COSTLY


def test_unusable_rows_are_skipped_counted_and_reported(parquet, read, m):
    bad = [None, [], [[0, 1, np.nan]] * 3, [[0, 1, 2], [3, 4], [5, 6, 7]], [[0, None, 1]] * 3]
    bad += [[[np.inf, 0, 0], [1, 0, 0], [0, 1, 0]], [[0.0] * 3] * 3, [[1.0, 2, 3], [3, 2, 1]]]
    columns = {"pos": bad + m.pos, "z": [[1, 1, 1]] * 8 + m.z, "energy": [0.0] * 8 + m.energies}
    loaded = read(parquet(columns))
    m.check(loaded)
    assert (loaded.rows_total, loaded.rows_used, loaded.rows_skipped) == (20, 12, 8)
    assert loaded.row_numbers == list(range(8, 20))
    assert loaded.sample.labels[0].values.tolist() == m.energies
    assert loaded.warnings[0].message == (
        "8 of the 20 rows drawn were skipped; row 0 of data.parquet has nothing in 'pos'."
    )


@pytest.mark.parametrize("bad", [None, [[np.nan, 0, 0]] * 3])
@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_a_long_bad_head_does_not_hide_the_good_rows(tmp_path, read, m, bad, suffix):
    import pandas as pd

    frame = pd.DataFrame({"pos": [bad] * 150 + m.pos * 20, "z": [None] * 150 + m.z * 20})
    path = tmp_path / f"a.{suffix}"
    if suffix == "parquet":
        frame.to_parquet(path)
    else:
        frame.to_json(path, orient="records", lines=True)
    loaded = read(path)
    assert (loaded.rows_used, loaded.rows_skipped, loaded.sample.data.kind) == (
        240,
        150,
        "molecule",
    )


def test_mostly_unusable_rows_are_an_error(parquet, refusal, m):
    assert "Most of the 25 rows" in refusal(parquet({"pos": m.pos + [None] * 13}))


def test_a_broken_line_or_image_is_one_skipped_row(tmp_path, parquet, read, encode):
    good = '{"pos": [[0, 0, 1], [1, 0, 0]]}\n'
    (tmp_path / "a.jsonl").write_text(good * 2 + '{"pos": [[0,\n[1]\n' + good)
    assert read(tmp_path / "a.jsonl").row_numbers == [0, 1, 4]
    image = encode(np.random.default_rng(0).integers(0, 256, (20, 20), np.uint8))
    images = [image, image[:200], b"<html>", None, image, image]
    assert read(parquet({"image": images})).row_numbers == [0, 4, 5]


def test_a_cut_off_shard_is_named(parquet, refusal, m):
    parquet({"pos": m.pos}, "set/a.parquet")
    path = parquet({"pos": m.pos}, "set/b.parquet")
    path.write_bytes(path.read_bytes()[:-9])
    assert "b.parquet is cut off" in refusal(path.parent)
    path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
    assert "git lfs pull" in refusal(path.parent)


@pytest.mark.parametrize("side", [9500, 60_000])
def test_too_many_pixels_are_refused_from_the_header(parquet, refusal, encode, side):
    png = bytearray(encode(np.zeros((1, 1), np.uint8)))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    message = refusal(parquet({"image": [bytes(png)]}))
    assert "row 0 of data.parquet" in message and "limit of 80,000,000" in message


@pytest.mark.parametrize(
    ("name", "header", "limit"),
    [
        ("a.off", "OFF\n6000000 0 0\n", "5,000,000"),
        ("a.ply", "ply\nformat ascii 1.0\nelement vertex 6000000\n", "5,000,000"),
        ("a.pcd", "FIELDS x y z\nPOINTS 6000000\n", "5,000,000"),
        ("a.xyz", "200000\n\nH 0 0 0\n", "100,000"),
    ],
)
def test_too_many_points_are_refused_from_the_header(tmp_path, refusal, name, header, limit):
    (tmp_path / name).write_text(header)
    message = refusal(tmp_path / name)
    assert name in message and f"limit of {limit}" in message


def test_too_many_atoms_or_characters_in_a_row(parquet, refusal, cif):
    assert "100,001 atoms" in refusal(
        parquet({"pos": [np.arange(300_003.0)], "z": [np.ones(100_001, int)]})
    )
    text = cif(["H"], [[0, 0, 0]]) + "#" * 10_000_000
    assert "limit of 10,000,000" in refusal(parquet({"cif": [text]}))


def test_too_large_a_sample_says_how_many_rows_fit(parquet, read, refusal, m, monkeypatch):
    monkeypatch.setattr(assembly, "MAX_SAMPLE_POINTS", 40)
    assert "give --rows 8 or fewer" in refusal(parquet({"pos": m.pos}))


def test_names_with_line_breaks_stay_on_one_line(parquet, refusal):
    assert "'a\\nb'" in refusal(parquet({"a\nb": [1]}))


@pytest.mark.parametrize("write", COSTLY, ids=lambda write: write.__name__)
def test_a_small_file_that_would_cost_much_is_refused(tmp_path, refusal, write):
    write(tmp_path, 40_000_000)
    assert COSTLY[write] in refusal(tmp_path)


def test_a_large_packed_array_is_read_a_row_at_a_time(tmp_path, read):
    points = np.zeros((400_000, 4, 3))
    points[:, 0, 0] = np.arange(1, 400_001)
    np.savez_compressed(tmp_path / "a.npz", pos=points, z=[1] * 4)
    loaded = read(tmp_path, rows=50)
    assert (
        loaded.sample.data.positions[:, 0][loaded.sample.data.positions[:, 0] > 0] - 1
    ).tolist() == loaded.row_numbers


@pytest.mark.parametrize(
    ("name", "way_forward"),
    [
        ("scan.nrrd", "convert it to NIfTI"),
        ("table.xlsx", "save it as CSV"),
        ("arrays.mat", "save them as HDF5"),
        ("all.7z", "unpack it first"),
    ],
)
def test_a_format_that_is_not_read_has_a_way_forward(tmp_path, refusal, name, way_forward):
    (tmp_path / name).write_bytes(b"content")
    message = refusal(tmp_path)
    assert name in message and way_forward in message
