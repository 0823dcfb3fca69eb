import math
import re
from xml.etree import ElementTree

import pytest
import torch

from symaudit.symmetry.kinds.clouds.directions import cell_counts
from symaudit.tasks.drawing import globes

SVG = "{http://www.w3.org/2000/svg}"


@pytest.mark.parametrize("name", ["+x", "+y", "+z", "-x", "-y", "-z"])
def test_rows_along_an_axis_darken_the_one_cell_beside_its_name(name):
    vector = torch.eye(3)["xyz".index(name[1])] * float(f"{name[0]}1")
    drawn = ElementTree.fromstring(globes.globe(cell_counts(vector.expand(100, 3)), ""))
    shaded = (path for path in drawn.iter(f"{SVG}path") if "A" in path.get("d"))
    darkest = min(shaded, key=lambda path: path.get("stroke").partition("#")[2])
    x1, y1, *_, x2, y2 = numbers = list(map(float, re.findall(r"-?[\d.]+", darkest.get("d"))))
    assert len(numbers) == 9
    left, top, wide, high = map(float, re.findall(r"-?[\d.]+", darkest.get("transform")))
    spot = (left + wide * (x1 + x2) / 2, top + high * (y1 + y2) / 2)
    distances = {
        text.text: math.dist(spot, (float(text.get("x")), float(text.get("y")) - 4))
        for text in drawn.iter(f"{SVG}text")
    }
    assert distances[name] < 20
    assert min(distances, key=distances.get) == name
