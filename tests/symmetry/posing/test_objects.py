"""ASE's Atoms and PyG-style graphs."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from ase.build import bulk, fcc111
from ase.calculators.emt import EMT
from ase.calculators.singlepoint import SinglePointCalculator
from ase.constraints import FixAtoms, FixCartesian, FixedLine
from numpy.testing import assert_allclose

from symaudit.symmetry import InputError, RandomPose


def alloy(kind="crystal", seed=0):
    atoms = bulk("Cu", "fcc", 3.7) * (2, 2, 1) if kind == "crystal" else fcc111("Cu", (2, 1, 2))
    atoms.numbers[:2] = 79, 28
    atoms.pbc &= kind != "cluster"
    if kind == "slab":
        atoms.center(5, 2)
    atoms.rattle(0.1, seed)
    return atoms


def emt(atoms):
    atoms = atoms.copy()
    atoms.calc = EMT()
    results = {"energy": atoms.get_potential_energy(), "forces": atoms.get_forces(False)}
    return results | ({"stress": atoms.get_stress()} if atoms.pbc.any() else {})


@pytest.mark.parametrize("kind", ["crystal", "slab", "cluster"])
@pytest.mark.parametrize("group", ["so3", "o3", "so2-x", "mirror-z", "permutation"])
def test_the_turned_labels_are_those_of_the_turned_structure_under_emt(group, kind):
    pose = RandomPose(group, seed=0)
    for seed in range(2):
        atoms = alloy(kind, seed)
        atoms.calc = SinglePointCalculator(atoms, **(labels := emt(atoms)))
        posed = pose(atoms)
        for name, value in emt(posed).items():
            assert_allclose(posed.calc.get_property(name, posed), value, atol=1e-10)
            assert_allclose(atoms.calc.get_property(name, atoms), labels[name])

        row = {"pos": atoms.positions, "z": atoms.numbers, "cell": atoms.cell, **labels}
        row = pose(row)
        built = type(atoms)(row["z"], row["pos"], cell=row["cell"], pbc=atoms.pbc)
        for name, value in emt(built).items():
            assert_allclose(row[name], value, atol=1e-10)


def test_all_that_atoms_hold_turns_and_the_fractions_stay():
    atoms, g = alloy(), -RandomPose("so3", seed=0).draw()
    vectors = np.random.default_rng(0).normal(size=(4, 3))
    atoms.set_momenta(vectors)
    atoms.set_initial_magnetic_moments(vectors)
    atoms.info = {"dipole": vectors[0], "REF_virial": vectors[1:].ravel(), "name": "a"}
    atoms.constraints = [FixAtoms([0]), FixedLine(1, [0, 0, 1])]
    before, posed = atoms.copy(), RandomPose("o3").apply(atoms, g)
    assert_allclose(posed.positions, atoms.positions @ g.T)
    assert_allclose(posed.get_scaled_positions(False), atoms.get_scaled_positions(False))
    assert_allclose(posed.get_momenta(), vectors @ g.T)
    assert_allclose(posed.get_initial_magnetic_moments(), -vectors @ g.T)
    assert_allclose(posed.info["dipole"], g @ vectors[0])
    assert_allclose(posed.info["REF_virial"], (g @ vectors[1:] @ g.T).ravel())
    assert_allclose(posed.constraints[1].dir, g[:, 2])
    assert (atoms == before, atoms.constraints[1].dir.tolist()) == (True, [0, 0, 1])


def test_constraints_follow_their_atoms_or_are_refused():
    atoms = alloy()
    atoms.constraints = [FixAtoms([0])]
    pose = RandomPose("permutation")
    posed = pose.apply(atoms, [2, 0, 3, 1])
    assert posed.numbers[posed.constraints[0].index].tolist() == [79]
    atoms.constraints = [FixCartesian([0], [True, False, False])]
    with pytest.raises(InputError, match="FixCartesian is tied to the axes"):
        RandomPose("so3")(atoms)


def test_a_live_calculator_gives_the_turned_results_and_stale_ones_are_dropped():
    atoms, pose = alloy(), RandomPose("so3", seed=0)
    atoms.calc = EMT()
    for _ in range(2):  # before it has results, and after
        posed = pose(atoms)
        assert_allclose(posed.get_forces(), emt(posed)["forces"], atol=1e-10)
        atoms.get_forces()
    atoms.calc = SinglePointCalculator(atoms, **emt(atoms))
    atoms.rattle()
    assert pose(atoms).calc is None


def graph(atoms, seed):
    generator = torch.Generator().manual_seed(seed)
    shapes = {"pos": (atoms, 3), "force": (atoms, 3), "cell": (1, 3, 3), "stress": (1, 6)}
    shapes |= {"dipole": (3,), "y": (1,), "x": (atoms, 11), "edge_vec": (3, 3)}
    return SimpleNamespace(
        **{name: torch.randn(shape, generator=generator) for name, shape in shapes.items()},
        z=torch.full((atoms,), 6),
        edge_index=torch.tensor([[0, 1, 1], [1, 0, atoms - 1]]),
        edge_attr=torch.eye(3),
    )


def collated(graphs):
    sizes = torch.tensor([len(it.pos) for it in graphs])
    ptr = torch.cat([sizes[:1] * 0, sizes.cumsum(0)])
    joined = {name: torch.cat([vars(it)[name] for it in graphs]) for name in vars(graphs[0])}
    edges = [it.edge_index + start for it, start in zip(graphs, ptr, strict=False)]
    marks = {"batch": torch.arange(len(graphs)).repeat_interleave(sizes), "ptr": ptr}
    return SimpleNamespace(**joined | marks | {"edge_index": torch.cat(edges, 1)})


# With nine atoms in three graphs, the dipoles and the edges also have a line for each atom.
@pytest.mark.parametrize("sizes", [[4], [3, 3, 3], [2, 4, 3], [5, 2]])
def test_each_graph_of_a_batch_turns_as_it_would_alone(sizes):
    graphs = [graph(size, seed) for seed, size in enumerate(sizes)]
    batch, alone = collated(graphs), RandomPose("o3", seed=0)
    posed, expected = RandomPose("o3", seed=0)(batch), collated([*map(alone, graphs)])
    torch.testing.assert_close(vars(posed), vars(expected))
    torch.testing.assert_close(vars(batch), vars(collated(graphs)))
    changed = {name for name, value in vars(posed).items() if value is not vars(batch)[name]}
    assert changed == {"pos", "force", "cell", "stress", "dipole", "edge_vec"}


def test_a_batch_of_graphs_is_reordered_within_each():
    batch = collated([graph(5, 0), graph(6, 1)])
    posed = RandomPose("permutation", seed=0)(batch)
    former = torch.cdist(posed.pos, batch.pos).argmin(1)
    assert not former.equal(torch.arange(11))
    assert posed.batch.equal(batch.batch) and batch.batch[former].equal(batch.batch)
    assert posed.x.equal(batch.x[former])
    assert posed.pos[posed.edge_index].equal(batch.pos[batch.edge_index])
