"""Images and scans, with their masks."""

import gzip
import io

import datasets
import nibabel
import numpy as np
import pytest
from PIL import Image

from ..loading.writers import put, saved

PIXELS = np.random.default_rng(0).integers(0, 256, (12, 16, 4), np.uint8)


def encoded(image, format="PNG", **settings):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    return saved(lambda stream: image.save(stream, format, **settings))


def opened(cell):
    return Image.open(io.BytesIO(cell["bytes"]))


def turned(pixels, row):
    """Under the row's element of d4, without the code under test."""
    g = np.array(row["applied_pose"])
    if mirrors := np.linalg.det(g) < 0:
        g = g @ np.diag([-1, 1])
    turns = round(np.arctan2(g[1, 0], g[0, 0]) / (np.pi / 2))
    return np.rot90(np.fliplr(pixels) if mirrors else pixels, turns)


def cells(content, count=8):
    return [{"bytes": content, "path": "/home/owner/a.jpg"}] * count


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGBA", "I;16", "F", "CMYK"])
def test_every_pixel_keeps_its_value(mode, parquet, repose):
    image = Image.fromarray(PIXELS[..., 0] * np.uint16(257))
    image = image if mode == "I;16" else Image.fromarray(PIXELS[..., :3]).convert(mode)
    for row in repose(parquet({"image": cells(encoded(image, "TIFF"))}), "d4").rows:
        new = opened(row["image"])
        assert new.mode == mode
        assert mode != "P" or new.getpalette()[:600] == image.getpalette()[:600]
        np.testing.assert_array_equal(new, turned(np.asarray(image), row))


def test_no_encoding_or_tag_tells_the_pose_of_a_photo(parquet, repose):
    (exif := Image.Exif())[274] = 6
    photo = encoded(PIXELS[..., :3], "JPEG", exif=exif)
    upright = np.rot90(Image.open(io.BytesIO(photo)), -1)
    columns = {"image": cells(photo, 16), "width": [12] * 16, "height": [16] * 16}
    for row in repose(parquet(columns)).rows:
        new = opened(row["image"])
        assert (new.format, dict(new.getexif()), row["image"]["path"]) == ("PNG", {}, "a.png")
        assert new.size == (row["width"], row["height"])
        np.testing.assert_array_equal(new, turned(upright, row))


def test_a_fourth_band_and_further_pages_are_kept(parquet, repose):
    tile = encoded(Image.frombytes("RGBX", (16, 12), PIXELS.tobytes()), "TIFF")
    for row in repose(parquet({"image": cells(tile)})).rows:
        assert opened(row["image"]).tobytes("raw", "RGBX") == turned(PIXELS, row).tobytes()
    pages = encoded(
        PIXELS[..., 0], "TIFF", save_all=True, append_images=[Image.fromarray(PIXELS[..., 1])]
    )
    for row in repose(parquet({"image": cells(pages)})).rows:
        (new := opened(row["image"])).seek(1)
        np.testing.assert_array_equal(new, turned(PIXELS[..., 1], row))


def test_colours_that_would_lose_their_depth_are_refused(parquet, refusal):
    deep = b"P6 16 12 65535 " + PIXELS[..., :3].astype(">u2").tobytes()
    assert "16 bits" in refusal(parquet({"image": cells(deep)}))


def test_a_broken_image_is_copied_as_it_is(parquet, repose):
    broken = cells(encoded(PIXELS)[:80], 1)
    *_, row, empty = repose(parquet({"image": [*cells(encoded(PIXELS)), *broken, None]})).rows
    assert ([row["image"]], row["applied_pose"], empty["image"]) == (broken, None, None)


def test_arrays_of_pixels_may_change_their_shape(tmp_path, repose):
    features = datasets.Features(image=datasets.Array3D((12, 16, 3), "uint8"))
    datasets.Dataset.from_dict({"image": [PIXELS[..., :3]] * 8}, features).save_to_disk(tmp_path)
    for row in repose(tmp_path).dataset()["train"]:
        np.testing.assert_array_equal(row["image"], turned(PIXELS[..., :3], row))
    assert repose(tmp_path, "flip").dataset()["train"].features["image"] == features["image"]


def test_a_folder_keeps_its_classes_masks_and_captions(tmp_path, repose):
    for split, name, number in np.broadcast(
        np.c_[["train", "test"]][..., None], np.c_[["cat", "dog"]], range(4)
    ):
        put(tmp_path / f"{split}/images/{name}/{number}.png", encoded(PIXELS[..., :3]))
        put(tmp_path / f"{split}/images/{name}/{number}.txt", f"a {name} in {split}")
        put(tmp_path / f"{split}/masks/{name}/{number}.png", encoded(PIXELS[..., len(split) - 3]))
    copy = repose(tmp_path)
    for split, rows in copy.dataset().items():
        assert rows.features["label"].names == ["cat", "dog"]
        for row in rows:
            assert row["txt"] == f"a {['cat', 'dog'][row['label']]} in {split}"
            np.testing.assert_array_equal(
                row["mask"], np.asarray(row["image"])[..., len(split) - 3]
            )
    assert copy.loaded().columns == {"image": "image"}
    assert not copy.notes


def test_a_mask_is_never_blended(parquet, repose):
    columns = {"image": cells(encoded(PIXELS)), "mask": cells(encoded(PIXELS[..., 0] // 128 * 9))}
    for row in repose(parquet(columns), "so2").rows:
        assert set(np.unique(opened(row["mask"]))) == {0, 9}


def test_the_images_that_a_table_names_are_put_into_the_copy(tmp_path, repose):
    for number in range(4):
        put(tmp_path / f"pics/{number}.png", encoded(PIXELS))
    put(
        tmp_path / "data.csv",
        "path,label\n" + "".join(f"pics/{n}.png,{'ab'[n % 2]}\n" for n in range(4)),
    )
    features = "[{name: label, dtype: {class_label: {names: [b, a]}}}]"
    header = "configs: [{config_name: default, data_files: data.csv}]\n"
    header += f"dataset_info: {{features: {features}}}"
    put(tmp_path / "README.md", f"---\n{header}\n---\n")
    rows = repose(tmp_path).dataset()["train"]
    assert list(rows["label"]) == [1, 0, 1, 0]
    np.testing.assert_array_equal(rows[0]["path"], turned(PIXELS, rows[0]))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("objects", {"bbox": [[1.0, 2, 3, 4]], "category": [1]}),
        ("keypoints", [[1, 2]]),
        ("angle", 30.0),
        ("left", 3),
        ("notes", '{"bbox": [1, 2, 3, 4]}'),
        ("voc", "<xmin>1</xmin>"),
    ],
)
def test_places_on_an_image_are_refused(name, value, parquet, repose, refusal):
    source = parquet({"image": cells(encoded(PIXELS)), name: [value] * 8})
    shown = "objects.bbox" if name == "objects" else name
    assert f"--drop {shown}" in refusal(source)
    row = repose(source, drop=(shown,)).rows[0]
    assert row.get(name) == ({"category": [1]} if name == "objects" else None)


@pytest.mark.parametrize(
    ("path", "name"), [("Annotations/{}.xml", "Annotations"), ("images/{}.txt", "txt")]
)
def test_files_of_boxes_are_refused(path, name, tmp_path, repose, refusal):
    for number in range(8):
        put(tmp_path / f"images/{number}.jpg", encoded(PIXELS[..., :3], "JPEG"))
        put(tmp_path / path.format(number), "0 0.5 0.5 0.1 0.2")
    assert f"--drop {name}" in refusal(tmp_path)
    assert len(repose(tmp_path, drop=(name,)).rows) == 8


def test_a_scan_turns_in_the_world_with_its_mask_and_spacing(tmp_path, repose):
    voxels = np.random.default_rng(0).integers(0, 999, (6, 7, 8), np.int16)
    affine = nibabel.affines.from_matvec(np.diag([-1.0, 2, 3]), [5, 6, 7])
    for number in range(8):
        for folder, values in {"images": voxels, "labels": (voxels > 500).astype("u1")}.items():
            scan = nibabel.Nifti1Image(values, affine)
            scan.header.set_slope_inter(2, 0)
            put(tmp_path / f"{folder}/case{number}.nii", scan.to_bytes())

    def places(scan):
        """In millimetres from the centre along the array's axes, sorted by value."""
        values = scan.get_fdata()
        index = np.argwhere(values == values.max())[0] - (np.array(scan.shape) - 1) / 2
        return index * scan.header.get_zooms()

    copy, old = repose(tmp_path, "cube-mirror"), nibabel.load(tmp_path / "images/case0.nii")
    for row in copy.rows:
        new, mask = (
            nibabel.Nifti1Image.from_bytes(gzip.decompress(row[n]["bytes"]))
            for n in ("volume", "mask")
        )
        np.testing.assert_allclose(places(new), row["applied_pose"] @ places(old))
        np.testing.assert_array_equal(mask.get_fdata() > 0, new.get_fdata() > 1000)
        assert nibabel.aff2axcodes(new.affine) == nibabel.aff2axcodes(affine)
        np.testing.assert_allclose(nibabel.affines.voxel_sizes(new.affine), new.header.get_zooms())
    assert copy.dataset()["train"].features["volume"] == datasets.Nifti()
    assert copy.loaded().columns == {"volume": "volume"}


@pytest.mark.parametrize("as_list", [False, True])
def test_objects_without_their_boxes_keep_the_names_of_their_classes(as_list, tmp_path, repose):
    def features(**parts):
        lists = {name: datasets.List(part) for name, part in parts.items()}
        objects = datasets.List(parts) if as_list else lists
        return datasets.Features(image=datasets.Image(), objects=objects)

    category, bbox = datasets.ClassLabel(names=["cat"]), datasets.List(datasets.Value("float32"))
    box = [1, 2, 3, 4]
    objects = [{"bbox": box, "category": 0}] if as_list else {"bbox": [box], "category": [0]}
    columns = {"image": cells(encoded(PIXELS)), "objects": [objects] * 8}
    rows = datasets.Dataset.from_dict(columns, features(bbox=bbox, category=category))
    rows.to_parquet(tmp_path / "train.parquet")
    copy = repose(tmp_path, drop=("objects.bbox",)).dataset()["train"]
    assert copy.features["objects"] == features(category=category)["objects"]
