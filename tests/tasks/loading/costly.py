"""Small files that would cost much. Each writer takes the size that its file swells to."""

import gzip
import json
import zipfile
import zlib

import h5py
import lmdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

from .writers import zip_of

ROW = '{"pos": [[0, 0, 1.5], [1, 0, 0]]}\n'


def card(folder, header):
    (folder / f"{'a' * 60}.jsonl").write_text(ROW)
    (folder / "README.md").write_text(f"---\n{header}\n---\n")


def repeated(stream, line, size):
    for _ in range(size // 1_000_000):
        stream.write(line * (1_000_000 // len(line)))


def reserved_rows(folder, size):
    with h5py.File(folder / "a.h5", "w") as file:
        file.create_dataset("positions", (10**9, 5, 3), "f4", chunks=(16, 5, 3))[:16] = 1


def linked_groups(folder, size):
    with h5py.File(folder / "a.h5", "w") as file:
        file["0/positions"] = np.ones((4, 5, 3))
        for level in range(1, 40):
            file[f"{level}/a"] = file[f"{level}/b"] = h5py.SoftLink(f"/{level - 1}")


def many_stars(folder, size):
    card(folder, f"configs:\n- {{config_name: c, data_files: '{'*a' * 13}b'}}")


def nested_aliases(folder, size):
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 10)]
    card(folder, "\n".join(["l0: &l0 [x]", *levels, "configs:\n- config_name: *l9"]))


def repeated_text(folder, size):
    card(folder, f"a: &a {'x' * 100_000}\nconfigs:\n- {{config_name: c, b: [{'*a,' * 50_000}]}}")


def deep_header(folder, size):
    card(folder, "a: " + "[" * 200_000)


def packed_mesh(folder, size):
    with gzip.open(folder / "a.off.gz", "wb") as stream:
        stream.write(b"OFF\n4900000 90000000 0\n")
        repeated(stream, b"0 0 1\n", size)


def packed_blank_lines(folder, size):
    with gzip.open(folder / "a.xyz.gz", "wb") as stream:
        repeated(stream, b"\n", size)


def packed_json(folder, size):
    with gzip.open(folder / "a.json.gz", "wb") as stream:
        repeated(stream, b"[],\n", size)


def large_member(folder, size):
    archive = zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_DEFLATED)
    with archive, archive.open("a.jsonl", "w") as stream:
        repeated(stream, ROW.encode(), size)


def packed_tar(folder, size):
    with gzip.open(folder / "a.tar.gz", "wb") as stream:
        repeated(stream, b"\0", size)


def packed_rows(folder, size):
    rows = np.broadcast_to(np.float64(1), (8, size // 200, 3))
    np.savez_compressed(folder / "a.npz", points=rows)


def repeated_values(folder, size):
    values = pa.array(np.zeros(size // 2, np.int8))
    pq.write_table(
        pa.table({"points": pa.ListArray.from_arrays([0, len(values)], values)}),
        folder / "a.parquet",
    )


def packed_batch(folder, size):
    values = pa.array(np.zeros(size, np.int8))
    table = pa.table({"points": pa.LargeListArray.from_arrays([0, size], values)})
    feather.write_feather(table, folder / "a.arrow", compression="zstd")


def packed_record(folder, size):
    with (
        lmdb.open(str(folder / "a.aselmdb"), subdir=False) as store,
        store.begin(write=True) as rows,
    ):
        rows.put(b"1", zlib.compress(bytes(size)))


def claimed_atoms(folder, size):
    (folder / "POSCAR").write_text("x\n1\n1 0 0\n0 1 0\n0 0 1\nH\n1000000000\nDirect\n0 0 0\n")


def claimed_vertices(folder, size):
    accessor = {"count": 10**9, "type": "VEC3", "componentType": 5126}
    (folder / "a.gltf").write_text(
        json.dumps({"asset": {"version": "2.0"}, "accessors": [accessor]})
    )


def claimed_columns(folder, size):
    (folder / "a.xyz").write_text("1\nProperties=species:S:1:pos:R:3:f:R:50000000\nH 0 0 0\n")


def claimed_fields(folder, size):
    (folder / "a.pcd").write_text("FIELDS x y z f\nCOUNT 1 1 1 50000000\nPOINTS 1\nDATA binary\n")


def nested_zips(folder, size):
    innermost = zip_of({"a.jsonl": ROW * 200_000})
    (folder / "a.zip").write_bytes(zip_of({f"{number}.zip": innermost for number in range(50)}))


# With a word of the refusal that each gets.
COSTLY = {
    reserved_rows: "rows that were written",
    linked_groups: "over and over",
    many_stars: "names no existing file",
    nested_aliases: "aliases",
    repeated_text: "aliases",
    deep_header: "nest",
    packed_mesh: "100 times its size",
    packed_blank_lines: "100 times its size",
    packed_json: "100 times its size",
    large_member: "100 times its size",
    packed_tar: "100 times its size",
    packed_rows: "100 times its size",
    repeated_values: "1,000 times its size",
    packed_batch: "1,000 times its size",
    packed_record: "limit of 10,000,000",
    claimed_columns: "fewer than its Properties",
    claimed_fields: "limit of 10,000",
    nested_zips: "100 times its size",
    claimed_atoms: "fewer atoms than it declares",
    claimed_vertices: "100 times its size",
}
