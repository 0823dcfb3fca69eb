"""The same rows in each format, written by the format's own library where it has one."""

import bz2
import gzip
import io
import json
import lzma
import shutil
import tarfile
import zipfile
from typing import NamedTuple

import ase.db
import ase.io
import gemmi
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import trimesh
from ase import Atoms
from PIL import Image
from pypcd4 import PointCloud


class Row(NamedTuple):
    points: np.ndarray
    label: str

    @property
    def numbers(self):
        return [6, 7, 8, 8, 8, 8][: len(self.points)]

    def atoms(self, **settings):
        return Atoms(self.numbers, self.points, info={"label": self.label}, **settings)

    def picture(self):
        return np.resize((self.points * 8 + 100).astype(np.uint8), (4, 4))


def rows_of(sizes, seed=0):
    """In two classes, with coordinates that every format stores exactly and no two points alike."""
    random = np.random.default_rng(seed)
    return [
        Row(random.permutation(32)[: 3 * size].reshape(size, 3) / 8, "ab"[2 * n >= len(sizes)])
        for n, size in enumerate(sizes)
    ]


def codes(loaded):
    return [warning.code for warning in loaded.warnings]


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def wide(rows):
    columns = {"pos": [r.points.tolist() for r in rows], "z": [r.numbers for r in rows]}
    return pd.DataFrame(columns | {"label": [row.label for row in rows]})


def long(rows):
    lines = [
        (number, element, *point, row.label)
        for number, row in enumerate(rows)
        for element, point in zip(row.atoms().symbols, row.points, strict=True)
    ]
    return pd.DataFrame(lines, columns=["molecule_id", "element", "x", "y", "z", "label"])


def padded(rows):
    points, numbers = np.zeros((len(rows), 8, 3)), np.zeros((len(rows), 8), int)
    for number, row in enumerate(rows):
        points[number, : len(row.points)] = row.points
        numbers[number, : len(row.points)] = row.numbers
    return {"coords": points, "numbers": numbers, "labels": np.array([r.label for r in rows], "S")}


def hdf5(path, rows):
    with h5py.File(path, "w") as file:
        file.update(padded(rows))


def database(path, rows):
    with ase.db.connect(path) as written:
        for row in rows:
            written.write(row.atoms(), label=row.label)


def quantities(path, rows):
    for name, values in padded(rows).items():
        np.save(path.with_name(f"{name}.npy"), values)


def deepmd(path, rows):
    for number, row in enumerate(rows):
        system = path.parent / row.label / f"sys{number:02}"
        put(system / "type.raw", "\n".join(str(element - 6) for element in row.numbers))
        put(system / "type_map.raw", "C\nN\nO\n")
        (system / "set.000").mkdir()
        np.save(system / "set.000/coord.npy", row.points.reshape(1, -1))


def protein(row, mmcif=False):
    lines = [
        f"HETATM{n + 1:5} {symbol + str(n):^4} LIG A   1    {x:8.3f}{y:8.3f}{z:8.3f}"
        f"  1.00  0.00          {symbol:>2}\n"
        for n, (symbol, (x, y, z)) in enumerate(zip(row.atoms().symbols, row.points, strict=True))
    ]
    structure = gemmi.read_pdb_string("".join(lines))
    return structure.make_mmcif_document().as_string() if mmcif else structure.make_pdb_string()


def by_ase(row, format):
    stream = io.BytesIO() if format == "cif" else io.StringIO()
    ase.io.write(stream, Atoms(row.numbers, row.points, cell=[16] * 3, pbc=True), format=format)
    return stream.getvalue()


def molfile(row):
    lines = ["", "", "", f"{len(row.points):3}  0  0  0  0  0  0  0  0  0999 V2000"]
    for symbol, (x, y, z) in zip(row.atoms().symbols, row.points, strict=True):
        lines.append(f"{x:10.4f}{y:10.4f}{z:10.4f} {symbol:3} 0" + "  0" * 11)
    return "\n".join([*lines, "M  END", "> <label>", row.label, "", "$$$$", ""])


def mesh(row, format):
    faces = [[0, n, n + 1] for n in range(1, len(row.points) - 1)]
    return trimesh.Trimesh(row.points, faces, process=False).export(file_type=format)


def gltf(path, rows):
    for number, row in enumerate(rows):
        for name, content in mesh(row, "gltf").items():
            put(path.parent / row.label / f"{number:02}" / name, content)


def saved(save):
    save(stream := io.BytesIO())
    return stream.getvalue()


def each(content):
    """A file for each row, in the folder of its class."""

    def write(path, rows):
        for number, row in enumerate(rows):
            put(path.parent / row.label / f"{number:02}{path.suffix}", content(row))

    return write


def with_class(content):
    """As in WebDataset."""

    def write(path, rows):
        for number, row in enumerate(rows):
            put(path.with_stem(f"{number:02}"), content(row))
            put(path.with_name(f"{number:02}.cls"), row.label)

    return write


def png(row):
    return saved(lambda stream: Image.fromarray(row.picture()).save(stream, "PNG"))


def npy(row):
    return saved(lambda stream: np.save(stream, row.points))


def text(row):
    return saved(lambda stream: np.savetxt(stream, row.points))


FORMATS = {
    "rows.parquet": lambda path, rows: wide(rows).to_parquet(path),
    "rows.feather": lambda path, rows: wide(rows).to_feather(path),
    "rows.csv": lambda path, rows: wide(rows).to_csv(path, index=False),
    "rows.jsonl": lambda path, rows: wide(rows).to_json(path, orient="records", lines=True),
    "rows.json": lambda path, rows: put(path, json.dumps(wide(rows).to_dict("index"))),
    "atoms.parquet": lambda path, rows: long(rows).to_parquet(path, row_group_size=5),
    "atoms.feather": lambda path, rows: long(rows).to_feather(path, chunksize=5),
    "atoms.csv": lambda path, rows: long(rows).to_csv(path, index=False),
    "atoms.jsonl": lambda path, rows: long(rows).to_json(path, orient="records", lines=True),
    "rows.npz": lambda path, rows: np.savez(path, **padded(rows)),
    "rows.h5": hdf5,
    "quantities.npy": quantities,
    "rows.extxyz": lambda path, rows: ase.io.write(path, [row.atoms() for row in rows]),
    "rows.traj": lambda path, rows: ase.io.write(path, [row.atoms() for row in rows]),
    "rows.sdf": lambda path, rows: put(path, "".join(map(molfile, rows))),
    "ase.db": database,
    "ase.json": database,
    "ase.aselmdb": database,
    "deepmd": deepmd,
    "each.pdb": each(protein),
    "each.mmcif": each(lambda row: protein(row, mmcif=True)),
    "each.cif": each(lambda row: by_ase(row, "cif")),
    "each.vasp": each(lambda row: by_ase(row, "vasp")),
    **{
        f"cloud.{format}": each(lambda row, format=format: mesh(row, format))
        for format in ("ply", "off", "obj", "stl", "glb")
    },
    "cloud.gltf": gltf,
    "cloud.pcd": each(lambda row: saved(PointCloud.from_xyz_points(row.points.astype("f4")).save)),
    "cloud.pts": each(text),
    "cloud.txt": each(text),
    "cloud.npy": each(npy),
    "cloud_and_class.npy": with_class(npy),
    "picture.png": each(png),
    "picture_and_class.png": with_class(png),
}

CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lambda content: lzma.compress(content, preset=0),
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "lz4": lambda content: pa.compress(content, "lz4", asbytes=True),
}


def files_of(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def tar_of(files):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return stream.getvalue()


def zip_of(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def write_files(folder, files):
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in files.items():
        put(folder / name, content)
    return folder


def containers(files):
    """Each way to pack the files, as the files that a folder then holds."""
    yield "zip", {"set.zip": zip_of(files)}
    yield "tar", {"set.tar": (tar := tar_of(dict(reversed(files.items()))))}
    yield "tar in zip", {"set.zip": zip_of({"set.tar": tar})}
    for suffix, compress in CODECS.items():
        yield f"tar.{suffix}", {f"set.tar.{suffix}": compress(tar)}
        # A scene names its buffers as they are.
        packed = {f"{name}.{suffix}": compress(content) for name, content in files.items()}
        yield suffix, packed | {name: files[name] for name in files if name.endswith(".bin")}
