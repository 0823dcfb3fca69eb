import numpy as np
import pytest
from PIL import Image

PIXELS = np.random.default_rng(0).integers(0, 256, (45, 70), np.uint8)


@pytest.fixture
def pixels_of(parquet, read):
    return lambda *images: read(parquet({"image": list(images)})).sample.data.pixels


@pytest.mark.parametrize("shape", [(45, 70), (301, 64), (33, 33), (7, 20)])
@pytest.mark.parametrize("format", ["PNG", "BMP"])
def test_reading_commutes_with_turns_and_flips(pixels_of, encode, shape, format):
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    versions = (image, np.rot90(image), image[:, ::-1])
    stored, turned, flipped = pixels_of(*(encode(version, format) for version in versions))
    np.testing.assert_allclose(turned, np.rot90(stored, axes=(1, 2)), atol=1e-5)
    np.testing.assert_allclose(flipped, stored[:, :, ::-1], atol=1e-5)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(("orientation", "stored"), [(6, np.rot90(PIXELS)), (2, PIXELS[:, ::-1])])
def test_exif_orientation_is_applied(pixels_of, encode, orientation, stored, format):
    exif = Image.Exif()
    exif[0x0112] = orientation
    upright, tagged = pixels_of(encode(PIXELS), encode(stored, format, exif=exif, lossless=True))
    np.testing.assert_allclose(tagged, upright, atol=1e-5)


def test_all_modes_share_one_scale(pixels_of, encode):
    grey = Image.fromarray(PIXELS)
    images = [encode(grey.convert(mode), "TIFF") for mode in ("L", "RGB", "RGBA", "LA", "CMYK")]
    images += [encode(grey.convert("P")), encode(PIXELS.astype(np.uint16) * 257)]
    images.append(encode((PIXELS / 255).astype(np.float32), "TIFF"))
    first, *others = pixels_of(*images)
    assert 0.4 < first[:, 8:24].mean() < 0.6
    np.testing.assert_allclose(others, [first] * 7, atol=1e-5)


def test_a_drawing_that_is_only_in_the_alpha_channel_shows(pixels_of, encode):
    black = np.zeros((4, 4, 4), np.uint8)
    black[0, :, 3] = 255
    assert pixels_of(encode(black))[0, 0, :, 0].tolist() == [0, 0.5, 0.5, 0.5]


@pytest.mark.parametrize("arrange", [lambda a: a, lambda a: a.transpose(2, 0, 1)])
def test_arrays_with_channels_first_or_last(pixels_of, arrange):
    image = PIXELS[:8, :24].reshape(8, 8, 3)
    expected = image.transpose(2, 0, 1) / 255
    np.testing.assert_allclose(pixels_of(arrange(image).tolist())[0], expected, atol=1e-6)


def test_a_mask_beside_the_image_is_left_alone(parquet, read, refusal, encode):
    images = {"mask": [encode(PIXELS // 128)], "image": [encode(PIXELS)]}
    assert read(parquet(images)).columns == {"image": "image"}
    pair = {"left": images["mask"], "right": images["image"]}
    assert "--column image=left or --column image=right" in refusal(parquet(pair))


def test_a_stored_path_may_name_only_a_file_of_the_dataset(parquet, read, encode, tmp_path):
    (tmp_path / "outside.png").write_bytes(encode(PIXELS))
    paths = ["a.png", "a.png", "../outside.png", str(tmp_path / "outside.png")]
    source = parquet({"image": [{"bytes": None, "path": p} for p in paths]}, "set/a.parquet").parent
    (source / "a.png").write_bytes(encode(PIXELS))
    loaded = read(source)
    assert (loaded.rows_used, loaded.rows_skipped) == (2, 2)


def test_a_large_jpeg_keeps_patches_at_its_stored_resolution(parquet, read, encode):
    lines = np.tile([[100], [156]], (550, 1500)).astype(np.uint8)
    data = read(parquet({"image": [encode(lines, "JPEG", quality=95)]})).sample.data
    assert np.ptp(data.pixels) < 0.02
    np.testing.assert_allclose(np.abs(np.diff(data.details, axis=3)), 56 / 255, atol=0.03)


def test_a_fourth_band_that_is_declared_as_alpha_hides_nothing(pixels_of, encode):
    bands = np.stack([PIXELS, PIXELS[::-1], PIXELS[:, ::-1], PIXELS // 2 + 20], 2)
    np.testing.assert_array_equal(*pixels_of(encode(bands, "TIFF"), encode(bands[..., :3], "TIFF")))
