"""An image's verdict is that of its contents: not of its frame, its bars or its pixel grid."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from benchmarks.habits.pixels import jpeg
from benchmarks.rows import Rows, made_up_images, read
from symaudit.symmetry import task_test
from symaudit.symmetry.kinds.images.contents import contents_of
from symaudit.symmetry.kinds.images.data import Images

from .outcomes import audit, codes, prepared

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
bars = st.tuples(st.integers(0, 12), st.integers(0, 12))


def photo(height, width, seed=0):
    return np.random.default_rng(seed).integers(60, 200, (height, width, 3), np.uint8)


def as_rows(images):
    return Rows(list(images), None, np.zeros(len(images)), "scalar", images=True)


@quick
@given(st.integers(1, 70), st.integers(1, 70), bars, bars)
def test_contents_commute_with_turns_and_flips(height, width, lines, columns):
    image = np.pad(photo(height, width), [lines, columns, (0, 0)])
    for move in (np.rot90, np.fliplr):
        moved, stored = contents_of(move(image)), contents_of(image)
        np.testing.assert_allclose(moved.pixels, move(stored.pixels), atol=1e-3)


@quick
@given(st.integers(24, 70), st.integers(24, 70), bars, bars, st.sampled_from([0, 255]))
def test_bars_are_no_contents(height, width, lines, columns, value):
    found = contents_of(
        np.pad(photo(height, width), [lines, columns, (0, 0)], constant_values=value)
    )
    margin = 2 * any([*lines, *columns])
    assert found.frame == (height - margin, width - margin)
    assert 59 < found.pixels.min() <= found.pixels.max() < 200


@pytest.mark.parametrize("side", [28, 200])
def test_a_background_is_no_bar(side):
    disc = np.hypot(*np.indices((side, side)) - side / 2) < side / 3
    for ink in (photo(side, side) * disc[..., None], np.pad(np.ones((side - 10, side - 6)), 3)):
        assert contents_of(ink).frame == ink.shape[:2]


def test_the_frame_is_named_apart_from_the_contents():
    rows = as_rows([photo(24, 32 - seed % 2, seed)[..., 0] for seed in range(1000)])
    result = audit(rows)
    assert (result.verdict, codes(result)) == ("none", ["cropped"])
    [frame] = result.parts
    assert (frame.part, frame.verdict, frame.m) == ("frame", "strong", pytest.approx(0.75))
    assert prepared(rows.sample(), "flip").rows.parts() == {}


def under_a_flat_sky(count):
    images = [photo(32, 32, seed) for seed in range(count)]
    for seed, image in enumerate(images):
        image[: 8 + seed % 8] = 255
    return images


def test_bars_on_one_side_are_named_in_the_frame_and_a_blue_sky_is_no_bar():
    rows = prepared(as_rows(under_a_flat_sky(20)).sample()).rows
    assert [each.code for each in rows.caveats] == ["cropped"]
    assert (rows.parts()["frame"].vectors[:, 1, 1] > 0).all()
    [blue] = under_a_flat_sky(1)
    blue[:8, :, 0] = 120
    assert contents_of(blue).frame == (32, 32)


@pytest.mark.parametrize("where", ["bar", "margin"])
def test_a_label_that_hangs_on_what_was_cut_off_is_informative(where):
    images, labels = under_a_flat_sky(200), np.arange(200) // 8 % 2
    if where == "margin":
        images = [
            photo(40, 24, seed) + 50 * (np.arange(40, dtype="u1") < 6)[:, None, None].astype("u1")
            for seed in range(200)
        ]
    images = [image[::-1] if label else image for image, label in zip(images, labels, strict=True)]
    assert task_test(images, labels, effort="quick").verdict == "informative"


def test_frames_in_random_poses_have_no_bias():
    rows = as_rows([photo(16, 24, seed) for seed in range(450)]).turned(seed=0)
    assert [part.verdict for part in audit(rows).parts] == ["none"]


def galaxies(count, centre):
    """Ellipses at any angle, in cut-outs of 24 pixels."""
    rng = np.random.default_rng(0)
    down, right = np.indices((24, 24))[:, None] - np.reshape(centre, (2, 1, 1, 1))
    angles, long, short = rng.uniform([0, 2, 1], [np.pi, 4, 2], (count, 3)).T[..., None, None]
    along = down * np.cos(angles) + right * np.sin(angles)
    across = right * np.cos(angles) - down * np.sin(angles)
    light = np.exp(-((along / long) ** 2) / 2 - (across / short) ** 2 / 2)
    return as_rows(light + rng.normal(0, 0.1, light.shape))


@pytest.mark.parametrize(
    ("centre", "group", "words"),
    [
        ((12, 12), "c4", "0.5 pixels below the middle of the image, and 0.5 to its right"),
        ((11.5, 9.2), "d4", "2.3 to its left"),
        ((12, 12), "flip", "0.5 to its right"),
    ],
)
def test_objects_off_the_middle_are_an_offset(centre, group, words):
    rows = galaxies(440, centre)
    result = audit(rows, group=group)
    assert result.p_value > 0.01
    assert words in {each.code: each.message for each in result.warnings}["offset"]
    stored = audit(rows, group=group, origin="stored")
    assert stored.p_value < 0.01
    assert "offset" not in codes(stored)


@pytest.mark.parametrize("lines", [(0, 7), (2, 0)])
def test_digits_in_all_quarter_turns_on_a_larger_canvas_are_an_offset(shared_data, lines):
    rows = read(shared_data, "mnist", 200)
    padded = [np.pad(np.rot90(image, turns), lines) for image in rows.data for turns in range(4)]
    result = audit(replace(rows, data=padded, label=rows.label.repeat(4)))
    assert result.p_value > 0.01
    assert {"offset", "turned_copies"} <= set(codes(result))


def test_neither_centred_nor_upright_objects_are_an_offset():
    for rows in (galaxies(450, (11.5, 11.5)), made_up_images(450)):
        assert prepared(rows.sample()).rows.caveats == ()


@pytest.mark.parametrize("factor", [1e-30, 1e30])
def test_the_verdict_is_the_same_at_any_brightness(factor):
    assert audit(made_up_images(100).changed(lambda image: factor * image)).verdict == "strong"


@pytest.mark.parametrize("fill", [9.97e36, 1e20, -9999, 3e17])
def test_one_fill_value_in_a_large_image_spoils_it(fill):
    images = [photo(80, 80, seed).astype(np.float32) for seed in range(9)]
    images[4][40, 0] = fill
    assert Images.from_rows(images).spoiled().nonzero()[0].tolist() == [4]
    assert Images.from_rows(images).take(np.array([4, 0, 1])).spoiled().tolist() == [1, 0, 0]


@pytest.mark.parametrize("side", [28, 36, 43])
def test_jpeg_blocks_are_found_before_shrinking_hides_them(shared_data, side):
    def resized(image):
        return np.asarray(Image.fromarray(image).resize((side, side), Image.Resampling.BILINEAR))

    def has_blocks(rows):
        return "compressed" in [each.code for each in prepared(rows.sample()).rows.caveats]

    rows = read(shared_data, "mnist", 200).changed(resized)
    assert has_blocks(rows.changed(lambda image: jpeg(image, 30)))
    assert not has_blocks(rows)
    assert not has_blocks(rows.some(40))
