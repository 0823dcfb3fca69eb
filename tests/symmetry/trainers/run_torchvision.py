"""Runs pasted lines in torchvision: a JSON list of them in, and the poses that each drew out.

It is a process of its own, since transformers takes up any torchvision that has been imported.
"""

import json
import sys
from importlib.util import find_spec, module_from_spec

import numpy as np
import torch
from PIL import Image

DRAWS = 400


def marked():
    """An oblong image with a red spot right of its centre, and a green one above it."""
    pixels = np.zeros((24, 32, 3), np.uint8)
    pixels[10:14, 22:26, 0] = pixels[2:6, 14:18, 1] = 255
    pixels[..., 2] = 1 + np.arange(24 * 32).reshape(24, 32) % 251
    return pixels


def pose(pixels, stored):
    """The angle of the turn, whether a left-right flip came first, and whether no value changed."""
    rows, columns = np.indices(pixels.shape[:2])
    places = (columns - columns.mean()) - 1j * (rows - rows.mean())
    red, green = (np.average(places, weights=pixels[..., channel]) for channel in (0, 1))
    is_flipped = bool((green / red).imag < 0)
    angle = float(np.angle(-red if is_flipped else red, deg=True))
    turned = np.rot90(stored[:, ::-1] if is_flipped else stored, round(angle / 90))
    return angle, is_flipped, np.array_equal(pixels, turned)


def drawn(code):
    exec(code, names := {})
    transform, stored = names["flips_and_turns"], marked()
    image, tensor = Image.fromarray(stored), torch.from_numpy(stored).permute(2, 0, 1)
    torch.manual_seed(0)
    return {
        "PIL": [pose(np.asarray(transform(image)), stored) for _ in range(DRAWS)],
        "tensor": [pose(transform(tensor).permute(1, 2, 0).numpy(), stored) for _ in range(DRAWS)],
    }


if __name__ == "__main__":
    sys.path[:0] = sys.argv[1:]
    # The transforms are pure Python. The package's own __init__ is left out, since it needs
    # operators that were compiled for one build of torch.
    sys.modules["torchvision"] = module_from_spec(find_spec("torchvision"))
    json.dump([drawn(code) for code in json.load(sys.stdin)], sys.stdout)
