"""The DistilBERT scorer, on a tiny model of that architecture saved to a folder."""

import string

import numpy as np
import pytest
import torch

from symaudit.symmetry import InputError
from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.groups.permutation import Permutations
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.kinds.orders.rows import OrderRows
from symaudit.symmetry.options import Options
from symaudit.symmetry.sample import Sample
from symaudit.symmetry.stats.seeds import Seed
from symaudit.tasks.measuring import distilbert

transformers = pytest.importorskip("transformers", reason="needs the distilbert extra")


@pytest.fixture
def tiny_model(tmp_path, monkeypatch):
    characters = string.ascii_lowercase + string.digits + ".-"
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    words += [f"##{character}" for character in characters]
    vocabulary = {word: number for number, word in enumerate(words)}
    transformers.DistilBertTokenizer(vocab=vocabulary, model_max_length=512).save_pretrained(
        tmp_path
    )
    config = transformers.DistilBertConfig(
        vocab_size=len(words), dim=32, n_layers=1, n_heads=2, hidden_dim=32, initializer_range=0.2
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        transformers.DistilBertModel(config).save_pretrained(tmp_path)
    monkeypatch.setattr(distilbert, "MODEL", str(tmp_path))


def crystals(species):
    positions = 5 * np.random.default_rng(0).random((len(species), len(species[0]), 3))
    return Clouds.from_rows(positions, species=species, cell=5 * np.eye(3), oriented=False)


def test_rows_are_written_in_the_line_format(tiny_model):
    positions = [[[0.615, 1.235, 2.455], [2.555, 3.715, 4.105]]] * 8
    positions += 1e-4 * np.random.default_rng(0).random((8, 2, 3))
    data = Clouds.from_rows(positions, species=[["Na", "Cl"]] * 8, cell=5 * np.eye(3))
    reader = distilbert._Reader(
        OrderRows.prepare(data, Permutations(), torch.device("cpu"), Seed(0))
    )
    assert (
        reader.text(0, [1, 0]) == "5.0 5.0 5.0\n90 90 90\nCl\n0.51 0.74 0.82\nNa\n0.12 0.25 0.49\n"
    )


def test_sorted_atoms_are_found_and_shuffled_ones_are_not(tiny_model):
    species = np.tile([3, 3, 8, 8], (420, 1))
    shuffled = np.random.default_rng(0).permuted(species, axis=1)
    options = Options(scorer="distilbert", device="cpu")
    stored, turned = (
        run_global(Sample(crystals(each)), options, scorer=distilbert.distilbert_scorer)
        for each in (species, shuffled)
    )
    assert stored.low > 0.6
    assert turned.p_value > 0.01


def test_a_model_that_cannot_be_fetched(tmp_path, monkeypatch):
    monkeypatch.setattr(distilbert, "MODEL", str(tmp_path))
    with pytest.raises(InputError, match="Could not fetch"):
        run_global(Sample(crystals([[3, 8]] * 9)), Options(), scorer=distilbert.distilbert_scorer)
