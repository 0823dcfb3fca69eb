import ase.io
import gemmi
import numpy as np
import pytest
from ase.build import molecule

from symaudit.tasks.loading.columns.families import families

from .writers import codes, put, write_files

RNG = np.random.default_rng(0)
LETTERS = np.array(list("ACDEFGHIKLMNPQRSTVWY"))


def atom(name, residue, chain, number, x, element="", site=" ", tail=""):
    record = "ATOM  " if residue in ("GLY", "ALA") else "HETATM"
    place = f"{x:8.3f}{x / 9:8.3f}{x / 7:8.3f}  0.50  0.00{tail or f'{element:>12}'}"
    return f"{record}    1 {name:<4}{site}{residue:>3} {chain}{number:4}    {place}\n"


MODEL = "".join(
    [
        atom(" N", "GLY", "A", 1, 0, "N"),
        atom(" CA", "GLY", "A", 1, 1.5, "C", "A"),
        atom(" CA", "GLY", "A", 1, 1.7, "C", "B"),
        atom(" D", "GLY", "A", 1, 2.5, "D"),
        atom(" CA", "ALA", "B", 1, 4, "C"),
        atom("CA", "CA", "B", 2, 6, "CA"),
        atom(" O", "HOH", "B", 3, 9, "O"),
        atom(" OW", "SOL", "B", 4, 12, "O"),
    ]
)
CRYSTAL = "CRYST1   30.000   40.000   50.000  90.00  90.00  90.00 P 21 21 21    4\n"
SECOND = atom(" N", "GLY", "A", 1, 5, "N")
PDB = f"{CRYSTAL}MODEL        1\n{MODEL}ENDMDL\nMODEL        2\n{SECOND}ENDMDL\n"
MMCIF = gemmi.read_pdb_string(PDB).make_mmcif_document().as_string()
# Public report: a table of cross-references names a residue that one model lacks.
SIFTS = "loop_\n" + "".join(
    f"_pdbx_sifts_xref_db.{tag}\n"
    for tag in (
        "entity_id",
        "asym_id",
        "seq_id_ordinal",
        "seq_id",
        "observed",
        "unp_res",
        "unp_num",
        "unp_acc",
    )
)


@pytest.mark.parametrize(
    "name", ["a.pdb", "pdb1abc.ent", "a.cif", "sifts.cif", "a.parquet", "b.parquet"]
)
def test_the_first_model_and_site_without_water_or_crystal(tmp_path, parquet, read, name):
    text = MMCIF if name.endswith("cif") or name == "b.parquet" else PDB
    text += f"{SIFTS}1 Axp 1 9 y G 9 P0\n" * name.startswith("sifts")
    parquet({"structure": [text]}, name) if name.endswith("parquet") else put(tmp_path / name, text)
    loaded = read(tmp_path)
    data = loaded.sample.data
    assert (data.kind, codes(loaded)) == ("molecule", ["protein_parts"])
    assert (data.positions[:, 0].tolist(), data.species.tolist()) == (
        [0, 1.5, 2.5, 4, 6],
        [7, 6, 1, 6, 20],
    )


def test_chains_and_atoms_can_be_chosen(tmp_path, read):
    write_files(tmp_path, {"a.pdb": PDB})
    assert read(tmp_path, atoms="chain=B").sample.data.species.tolist() == [6, 20]
    assert read(tmp_path, atoms="atom_name=N,D").sample.data.species.tolist() == [7, 1]


@pytest.mark.parametrize("tail", ["      1ABC 123", "      1ABCA12B", "      PROA"])
def test_other_things_than_the_element_at_the_end_of_a_line(tmp_path, read, tail):
    text = atom(" N", "GLY", "A", 1, 0, tail=tail) + atom(" CA", "GLY", "A", 1, 1.5, tail=tail)
    assert read(write_files(tmp_path, {"a.pdb": text})).sample.data.species.tolist() == [7, 6]


def mutated(chain, identity):
    changed = np.where(
        RNG.random(len(chain)) < identity, list(chain), RNG.choice(LETTERS, len(chain))
    )
    return "".join(np.delete(changed, slice(40, 43)))


def test_homologues_are_one_family_and_a_shared_tag_makes_none():
    roots = ["".join(RNG.choice(LETTERS, size)) for size in RNG.integers(120, 400, 30)]
    rows = [
        f"MGSSHHHHHHSSGLVPRGSH{mutated(root, share)}" for root in roots for share in (1, 0.8, 0.6)
    ]
    assert families(rows) == np.repeat(range(0, 90, 3), 3).tolist()
    assert families([f"{roots[0]}:{roots[1]}", roots[1][30:], None, "A" * 50, "A" * 50]) == [
        0,
        0,
        2,
        3,
        4,
    ]


def test_forms_of_one_protein_and_parts_of_one_entry_are_one_unit(tmp_path, read):
    def pdb(chain):
        names = (gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA) for letter in chain)
        return "".join(atom(" CA", name, "A", n, 3.8 * n, "C") for n, name in enumerate(names))

    stored = {}
    for number in range(8):
        receptor, ligand = ("".join(RNG.choice(LETTERS, 80)) for _ in range(2))
        stored |= {f"1AB{number}_r.pdb": pdb(receptor), f"1AB{number}_l.pdb": pdb(ligand)}
        stored[f"unbound{number}.pdb"] = pdb(receptor[5:])
    loaded = read(write_files(tmp_path, stored))
    assert loaded.sample.units.tolist() == [*np.repeat(range(8), 2), *range(8)]
    assert (loaded.unit, read(tmp_path, unit="none").sample.units) == ("sequence", None)


def test_names_and_residue_numbers_that_repeat_are_no_alternate_sites(tmp_path, read):
    ase.io.write(tmp_path / "a.pdb", ethanol := molecule("CH3CH2OH"))
    assert read(tmp_path).sample.data.species.tolist() == ethanol.numbers.tolist()
    chain = atom(" N", "GLY", " ", 1, 0, "N") + atom(" CA", "GLY", " ", 1, 1.5, "C")
    assert read(write_files(tmp_path, {"a.pdb": f"{chain}TER\n{chain}"})).sample.data.sizes[0] == 4


def test_names_that_start_a_column_early(tmp_path, read):
    names = ["N", "CA", "CB", "OG", "HA", "SD"]
    text = "".join(atom(name, "ALA", "A", 1, 1.5 * n) for n, name in enumerate(names))
    assert read(write_files(tmp_path, {"a.pdb": text})).sample.data.species.tolist() == [
        7,
        6,
        6,
        8,
        1,
        16,
    ]


def test_water_alone_stays_and_a_cut_off_line_is_refused(tmp_path, read, refusal):
    text = atom(" O", "HOH", "A", 1, 0, "O") + atom(" O", "HOH", "A", 2, 2.8, "O")
    assert read(write_files(tmp_path, {"a.pdb": text})).sample.data.sizes[0] == 2
    assert "cut off" in refusal(write_files(tmp_path, {"a.pdb": text[:-20]}))


def test_the_data_banks_shelves_are_no_classes(tmp_path, read):
    entries = [f"{number}{shelf}x" for shelf in ("a0", "b7") for number in range(1, 7)]
    stored = {f"pdb/{entry[1:3]}/pdb{entry}.ent": MODEL for entry in entries}
    loaded = read(write_files(tmp_path, stored))
    assert (loaded.rows_used, list(loaded.sample.labels)) == (12, [])


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_mmcif_with_the_fewest_columns(tmp_path, read, case):
    tags = "id label_atom_id label_comp_id label_asym_id label_seq_id Cartn_x Cartn_y Cartn_z"
    lines = ["data_a", "loop_", *(case(f"_atom_site.{tag}") for tag in tags.split())]
    text = "\n".join([*lines, "1 N GLY A 1 0 0 0", "2 CA GLY A 1 1 1 1", ""])
    assert read(write_files(tmp_path, {"a.cif": text})).sample.data.species.tolist() == [7, 6]
