"""Volumes as their users keep them."""

import gzip
import json

import h5py
import nibabel as nib
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks.volumes import texture
from symaudit.symmetry.kinds.volumes.data import Volumes

from .writers import codes, containers, saved, write_files

SCANS = [texture(np.random.default_rng(seed), (16, 18 + seed, 20)) for seed in range(8)]
MASKS = [np.digitize(scan, [0.3, 1]).astype(np.uint8) for scan in SCANS]


def nifti(array, affine=None, image_type=nib.Nifti1Image, **settings):
    return image_type(array, np.eye(4) if affine is None else affine, **settings).to_bytes()


def npy_of(array):
    return saved(lambda stream: np.save(stream, array))


def files(pattern, arrays=SCANS, write=nifti):
    pack = gzip.compress if pattern.endswith(".gz") else bytes
    return {pattern.format(n): pack(write(array)) for n, array in enumerate(arrays)}


def check(loaded, arrays=SCANS):
    expected = Volumes.from_rows(arrays)
    np.testing.assert_allclose(loaded.sample.data.wholes, expected.wholes, atol=1e-3)
    assert loaded.sample.data.masks == expected.masks


def message(loaded, code):
    [found] = [warning.message for warning in loaded.warnings if warning.code == code]
    return found


@pytest.mark.parametrize(
    ("scan", "mask", "other"),
    [
        ("images/case_{}.nii.gz", "labels/case_{}.nii.gz", None),
        ("imagesTr/c_{:04}.nii.gz", "labelsTr/c_{:04}.nii.gz", None),
        ("imagesTr/c{}_0000.nii.gz", "labelsTr/c{}.nii.gz", "imagesTr/c{}_0001.nii.gz"),
        ("volume-{}.nii", "segmentation-{}.nii", None),
        ("patient{}.nii.gz", "patient{}_mask.nii", None),
        ("B_{0}/B_{0}_flair.nii.gz", "B_{0}/B_{0}_seg.nii.gz", "B_{0}/B_{0}_t1ce.nii.gz"),
        ("s{}/arterial.nii.gz", "s{}/segmentations/liver.nii.gz", "s{}/venous.nii.gz"),
        ("case_{}/imaging.nii.gz", "case_{}/segmentation.nii.gz", None),
    ],
)
def test_the_files_of_a_case_are_one_row(tmp_path, read, scan, mask, other):
    stored = files(scan) | files(mask, MASKS) | (files(other, SCANS[::-1]) if other else {})
    loaded = read(write_files(tmp_path, stored | {"dataset.json": '{"name": "x"}'}))
    check(loaded)
    assert (loaded.sample.labels, loaded.unit) == ((), None)
    name = "liver" if "liver" in mask else "mask"
    assert name in message(loaded, "one_scan")
    check(read(tmp_path, columns=[f"volume={name}"]), MASKS)


def test_a_mask_without_a_scan_is_left_out_unless_all_are(tmp_path, read):
    write_files(tmp_path, files("images/{}.nii", SCANS[:7]) | files("labels/{}.nii", MASKS))
    check(loaded := read(tmp_path), SCANS[:7])
    assert "labels/7.nii" in message(loaded, "files_ignored")
    check(read(tmp_path, config="labels"), MASKS)


def test_nnunets_test_folder_is_a_split_and_no_class(tmp_path, read):
    stored = files("imagesTr/{}.nii", SCANS[:5]) | files("imagesTs/{}.nii", SCANS[5:])
    check(read(write_files(tmp_path, stored)), SCANS[:5])
    check(read(tmp_path, split="test"), SCANS[5:])


def test_other_folders_are_classes_and_numbered_files_rows(tmp_path, read):
    stored = files("ill/scan_{:04}.nii", SCANS[:4]) | files("well/scan_{:04}.nii", SCANS[4:])
    check(loaded := read(write_files(tmp_path, stored)))
    assert loaded.sample.labels[0].classes == ("ill", "well")


def test_nifti_in_every_container(tmp_path, hub, read):
    stored = files("images/{}.nii", SCANS[:3]) | files("labels/{}.nii", MASKS[:3])
    write_files(hub.root / "lab/set", stored)
    packed = (write_files(tmp_path / how, each) for how, each in containers(stored))
    for source in ("lab/set", *packed):
        check(read(source), SCANS[:3])
        check(read(source, columns=["volume=mask"]), MASKS[:3])


@pytest.mark.parametrize(
    "write",
    [
        lambda array: nifti(array, image_type=nib.Nifti2Image),
        lambda array: nifti(array.astype(np.float64), dtype=np.int16),
        lambda array: nifti(array, header=nib.Nifti1Header(endianness=">")),
        lambda array: nifti(array[..., None]),
        lambda array: nifti(np.stack([array, *[array[::-1]] * 5], 3)),
    ],
    ids=["NIfTI-2", "scaled", "big-endian", "one frame", "series"],
)
@pytest.mark.parametrize("arrays", [SCANS[:2], MASKS[:2]], ids=["scans", "masks"])
def test_dialects_of_nifti(tmp_path, read, write, arrays):
    check(read(write_files(tmp_path, files("{}.nii.gz", arrays, write))), arrays)


def test_a_short_fourth_axis_holds_channels(tmp_path, read):
    arrays = [np.stack([scan, scan[::-1]], 3) for scan in SCANS[:2]]
    check(loaded := read(write_files(tmp_path, files("{}.nii", arrays))), arrays)
    assert loaded.sample.data.cubes.shape[1] == 2


def test_the_arrays_axes_are_audited_and_the_headers_named(tmp_path, read):
    affine = np.array([[0, -2, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    stored = files("{}.nii", write=lambda array: nifti(array, affine))
    loaded = read(write_files(tmp_path, stored))
    assert "x runs from front to back, y from right to left" in message(loaded, "nifti_axes")
    assert codes(loaded) == ["nifti_axes"]
    assert loaded.sample.data.frames.tolist() == [list(scan.shape) for scan in SCANS]
    assert loaded.sample.data.spacings[0].tolist() == [1, 2, 1]

    tilted = nib.affines.from_matvec(nib.eulerangles.euler2mat(np.radians(20)))
    loaded = read(write_files(tmp_path, stored | {"8.nii": nifti(SCANS[0], tilted)}))
    assert "8 PLS, 1 RAS" in message(loaded, "mixed_orientation")
    assert "1 of 9 files are oblique, by up to 20 degrees" in message(loaded, "oblique")


def claiming(shape):
    header = nib.Nifti1Header()
    header.set_data_shape(shape)
    return gzip.compress(header.binaryblock + bytes(100))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(nifti(SCANS[0]))[:-900], "is cut off"),
        (nifti(SCANS[0])[:-1], "shorter than its shape"),
        (claiming((600, 600, 600)), "shorter than its shape"),
        (b"<html>Not found</html>", "is not NIfTI"),
        (nifti(SCANS[0][..., :1]), "has shape (16, 18, 1)"),
        (nifti(np.full((8, 8, 8), np.nan)), "no voxel that is finite"),
    ],
    ids=["cut gzip", "cut", "false shape", "other", "slice", "NaN"],
)
def test_a_bad_file_is_one_skipped_row(tmp_path, read, content, cause):
    loaded = read(write_files(tmp_path, files("{}.nii", SCANS[:2]) | {"2.nii.gz": content}))
    check(loaded, SCANS[:2])
    assert cause in message(loaded, "rows_skipped")


def test_limits(tmp_path, refusal, monkeypatch):
    found = refusal(write_files(tmp_path, {"a.nii.gz": claiming((30000,) * 3)}))
    assert "a.nii.gz has 27,000,000,000,000 voxels, past the limit of 300,000,000" in found
    monkeypatch.setattr("symaudit.tasks.loading.readers.volume.MAX_SAMPLE_VOXELS", 40_000)
    assert "--rows 4, or a smaller --side" in refusal(write_files(tmp_path, files("{}.nii")))


@pytest.mark.parametrize(("asked", "side"), [(None, 16), (8, 8), (64, 16)])
def test_the_side_is_as_asked_but_never_enlarges(tmp_path, read, asked, side):
    assert read(write_files(tmp_path, files("{}.nii")), side=asked).sample.data.side == side


@pytest.mark.parametrize("name", ["nifti", "image", "t1"])
def test_nifti_in_parquet(tmp_path, read, name):
    def column(arrays):
        return [{"bytes": content, "path": None} for content in files("{}.gz", arrays).values()]

    features = {column: {"_type": "Nifti"} for column in ("label", name)}
    table = pa.table({"label": column(MASKS), name: column(SCANS)})
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(metadata), tmp_path / "a.parquet")
    check(read(tmp_path))
    check(read(tmp_path, columns=["volume=label"]), MASKS)


def test_arrays_in_parquet(tmp_path, read):
    import datasets

    scans, masks = ([each[:, :18] for each in arrays[:2]] for arrays in (SCANS, MASKS))
    feature = datasets.Array3D((16, 18, 20), "float32")
    features = datasets.Features({"image": feature, "mask": feature})
    stored = datasets.Dataset.from_dict({"image": scans, "mask": masks}, features)
    pq.write_table(stored.data.table, tmp_path / "a.parquet")
    check(loaded := read(tmp_path), scans)
    assert "array_axes" in codes(loaded)
    check(read(tmp_path, columns=["volume=mask"]), masks)


def test_an_array_for_each_file_or_group(tmp_path, read):
    stored = files("images/{}.npy", write=npy_of) | files("labels/{}.npy", MASKS, npy_of)
    check(read(write_files(tmp_path / "npy", stored)))
    check(read(tmp_path / "npy", columns=["volume=labels"]), MASKS)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for number, (scan, mask) in enumerate(zip(SCANS, MASKS, strict=True)):
            file[f"case{number}/image"], file[f"case{number}/label"] = scan, mask
    check(read(tmp_path / "a.h5"))


def test_shards_of_unlike_pictures_stay_images(tmp_path, read):
    shards = [texture(np.random.default_rng(seed), (24, 16, 16), (0, 3, 3)) for seed in range(8)]
    loaded = read(write_files(tmp_path, files("{}.npy", shards, npy_of)))
    assert (loaded.sample.data.kind, loaded.rows_used) == ("image", 8 * 24)


def test_hippocampus(shared_data, read):
    loaded = read(shared_data / "wild/hippocampus", rows=20)
    assert (loaded.sample.data.kind, loaded.rows_total, loaded.sample.labels) == ("volume", 261, ())
    assert "(RAS)" in message(loaded, "nifti_axes")
