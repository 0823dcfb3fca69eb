"""Images that are larger than the side they are tested at, and images at any angle."""

import io
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from scipy.ndimage import gaussian_filter

from benchmarks.angles import INTERPOLATIONS, at_any_angle
from benchmarks.rows import made_up_images
from symaudit.symmetry import InputError, global_test
from symaudit.symmetry.audits.diagnosis.search import run_diagnosis
from symaudit.symmetry.audits.measures.moments import moment_p_value
from symaudit.symmetry.groups.planar import D4, O2, spin_images, turn_images
from symaudit.symmetry.kinds.images import sides
from symaudit.symmetry.kinds.images.data import Images
from symaudit.symmetry.kinds.images.edges import edge_maps, posed_edges
from symaudit.symmetry.kinds.images.sides import sides_for
from symaudit.symmetry.options import Options
from symaudit.symmetry.sample import Sample
from symaudit.symmetry.stats.seeds import Seed

from .outcomes import audit, codes, prepared

QUICK = Options(effort="quick", device="cpu")


def textures(count, side, blur, channels=1):
    """Bytes with no favoured direction."""
    noise = np.random.default_rng(0).standard_normal((count, side, side, channels), np.float32)
    smooth = gaussian_filter(noise, blur, mode="wrap", axes=(1, 2))
    return (128 + 30 * smooth / smooth.std()).clip(0, 255).astype(np.uint8)


def p_values(rows):
    """Of the keenest test, which needs no training: for whole rows, and by the size of a patch."""
    found = {"whole": moment_p_value(rows, np.arange(len(rows)), Seed(0))}
    for each in rows.patches(600, Seed(1)):
        found[each.scale, each.unit] = moment_p_value(each.rows, each.owners.numpy(), Seed(2))
    return found


@pytest.mark.parametrize(
    ("scorer", "expected"), [("default", [64, 64, 48, 32]), ("pretrained", [168, 98, 84, 84])]
)
def test_fewer_images_get_a_larger_side(scorer, expected):
    assert [sides_for(scorer).for_rows(count) for count in (150, 1000, 4000, 10**5)] == expected


def test_the_side_is_that_of_the_typical_image_at_most():
    images = [np.ones((side, side + 3)) for side in (10, 20, 20, 300)]
    assert Images.from_rows(images).side == Images.from_rows(images, sides_for(side=99)).side == 20
    assert Images.from_rows(images, sides_for(side=12)).side == 12


def test_rows_that_were_held_larger_end_as_if_the_side_had_been_known(monkeypatch):
    monkeypatch.setattr(sides, "_PIXELS", 5 * 48**2)
    images = textures(9, 90, 1)
    chosen, given = Images.from_rows(images), Images.from_rows(images, sides_for(side=32))
    np.testing.assert_allclose(chosen.pixels, given.pixels, atol=1e-3)


def test_a_side_past_the_limit_is_refused_while_reading(monkeypatch):
    monkeypatch.setattr(sides, "MAX_SAMPLE_PIXELS", 3 * 40**2)
    images = iter(textures(9, 40, 1))
    with pytest.raises(
        InputError, match="Only 3 images fit at a side of 40; give a smaller --side"
    ):
        Images.from_rows(images, sides_for(side=40))
    assert len(list(images)) == 5


@pytest.mark.parametrize("side", [5, 28, 64])
def test_posing_the_edges_is_posing_the_image(side):
    pixels = torch.from_numpy(textures(8, side, 2, 3)).permute(0, 3, 1, 2) / 30
    elements = D4.members[:, None]
    posed = posed_edges(edge_maps(pixels), elements, turn_images)[:, 0]
    torch.testing.assert_close(
        posed, edge_maps(turn_images(pixels, elements)[:, 0]), atol=2e-3, rtol=0
    )


def test_the_edges_of_stripes_follow_any_angle():
    stripes = (torch.arange(24) / 2).sin().expand(20, 1, 24, 24)
    elements = O2.draw(20, Seed(0).on("cpu"))[:, None]
    posed = posed_edges(edge_maps(stripes), elements, spin_images)[:, 0]
    expected = edge_maps(spin_images(stripes, elements)[:, 0])
    middles = (maps[:, 3:, 2:6, 2:6].mean((2, 3)) for maps in (posed, expected))
    torch.testing.assert_close(*middles, atol=0.1, rtol=0)


def test_a_sensor_s_lines_show_only_in_patches_at_the_stored_resolution():
    images = textures(100, 128, 4) + 4 * (np.arange(128, dtype=np.uint8) % 2)[:, None, None]
    rows = prepared(Sample(Images.from_rows(images, sides_for(side=32)))).rows
    found = p_values(rows)
    assert list(found) == ["whole", *((size, "stored pixels") for size in (4, 16, 32, 64))]
    assert [size for size, p_value in found.items() if p_value < 0.005][-1] == (16, "stored pixels")
    assert found["whole"] > 0.01
    assert "typically 128 pixels a side, was shrunk to 32" in rows.caveats[0].message


def test_masks_give_patches_from_places_of_their_own():
    rng, (down, right) = np.random.default_rng(0), np.indices((80, 80)) - 39.5
    masks = [np.hypot(down - y, right - x) < 25 for y, x in rng.normal(0, 3, (150, 2))]
    assert min(p_values(prepared(Sample(Images.from_rows(masks))).rows).values()) > 0.005


def test_the_least_side_still_has_patches():
    rows = prepared(Sample(Images.from_rows(textures(9, 28, 1), sides_for(side=4)))).rows
    assert [(each.scale, each.unit) for each in rows.patches(9, Seed(0))] == [(21, "stored pixels")]


def test_colour_that_a_camera_halves_along_the_lines_is_no_bias():
    def saved(image):
        file = io.BytesIO()
        Image.fromarray(image).save(file, "JPEG", quality=90, subsampling="4:2:2")
        return np.asarray(Image.open(file))

    rows = prepared(Sample(Images.from_rows(map(saved, textures(150, 72, 1, 3))))).rows
    assert min(p_values(rows).values()) > 0.005


def test_an_audit_of_photos_says_what_the_pretrained_scorer_would_add():
    result = global_test(textures(9, 32, 1, 3), effort="quick")
    assert codes(result)[0] == "small_scorer"
    assert "--scorer pretrained" in result.warnings[0].message
    assert "small_scorer" not in codes(audit(made_up_images(9)))
    with pytest.raises(InputError, match="needs a download"):
        global_test(textures(9, 32, 1, 3), scorer="pretrained")


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
def test_turned_images_are_not_accused_for_their_grid(interpolation):
    grainy = replace(made_up_images(500), data=list(textures(500, 24, 0.5)[..., 0]))
    rows = prepared(at_any_angle(grainy, interpolation, seed=0).sample(), "so2").rows
    assert min(p_values(rows).values()) > 0.005


def test_at_any_angle_m_can_pass_the_ceiling_of_quarter_turns():
    rows = made_up_images(450).changed(lambda image: image + np.linspace(9, -9, 16)[:, None])
    result = audit(rows, group="so2")
    assert (result.verdict, result.ceiling) == ("strong", 1)
    assert result.m > 0.875


@pytest.mark.parametrize(
    ("any_angle", "words", "lacking"),
    [(True, "by any angle and flips.", []), (False, "only, not any angle.", ["so2", "o2"])],
)
def test_the_diagnosis_tells_any_angle_from_quarter_turns(any_angle, words, lacking, monkeypatch):
    monkeypatch.setattr("symaudit.symmetry.audits.diagnosis.search._MIN_STEPS", 72)
    ramp = np.linspace(0, 70, 12).astype(np.uint8)
    rows = replace(made_up_images(450), data=list(textures(450, 12, 0.4)[..., 0] // 2 + ramp))
    rows = at_any_angle(rows, "nearest", seed=0) if any_angle else rows.turned(seed=0)
    found = run_diagnosis(rows.sample(), QUICK)
    assert found.broken == lacking
    assert words in found.text


def test_tiny_images_have_no_disc():
    with pytest.raises(InputError, match="too small to turn by any angle; choose the group d4"):
        global_test(textures(9, 6, 1), group="o2")
