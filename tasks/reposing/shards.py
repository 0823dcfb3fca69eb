"""Parquet files of a size that the Hub likes, written a row group at a time."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..loading.formats.arrow import leaf_types
from .destination import Draft
from .media import is_bytes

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
                writer = stack.enter_context(
                    pq.ParquetWriter(stream, batch.schema, **_settings(batch.schema))
                )
            writer.write_batch(batch)
            size = stream.tell()
    return files


def _settings(schema: pa.Schema) -> dict[str, Any]:
    """Files neither repeat nor compress, and each attempt at that would hold them once more."""
    if not any(map(is_bytes, leaf_types(schema).values())):
        return {}
    return {"use_dictionary": False, "write_statistics": False, "compression": "none"}
