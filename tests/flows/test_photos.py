"""A folder of photos, from the command line to the report."""

import numpy as np
from PIL import Image

from benchmarks.rows import made_up_images
from symaudit.tasks.measuring import pretrained

from ..tiny_models import save_vision_model
from .helpers import GLOBAL_ONLY


def test_the_side_and_the_scorer_reach_the_audit(symaudit, tmp_path, monkeypatch):
    (folder := tmp_path / "photos").mkdir()
    for number, image in enumerate(made_up_images(40, side=70).data):
        Image.fromarray((128 + 30 * image).clip(0, 255).astype(np.uint8)).save(
            folder / f"{number}.png"
        )

    def audited(*flags):
        report = symaudit("run", folder, *GLOBAL_ONLY, "--json", *flags).report
        hinted = any(warning["code"] == "small_scorer" for warning in report["warnings"])
        assert report["global"]["p_value"] < 0.01
        return report["dataset"]["side"], hinted

    assert audited("--side", "12") == (12, True)
    monkeypatch.setattr(pretrained, "MODEL", save_vision_model(tmp_path / "model"))
    assert audited("--scorer", "pretrained") == (70, False)
