"""Parquet files of a size that the Hub likes, written a row group at a time."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from .destination import Draft

# As `datasets` cuts them.
_SHARD_BYTES = 500 << 20


def write_shards(batches: Iterable[pa.RecordBatch], draft: Draft) -> list[Path]:
    """Each batch becomes a row group, so that a reader can stream the copy too."""
    files: list[Path] = []
    size = 0
    with ExitStack() as stack:
        for batch in batches:
            if not files or size >= _SHARD_BYTES:
                stack.close()
                files.append(draft.new_file())
                stream = stack.enter_context(files[-1].open("xb"))
                writer = stack.enter_context(pq.ParquetWriter(stream, batch.schema))
            writer.write_batch(batch)
            size = stream.tell()
    return files
