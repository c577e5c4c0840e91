"""Results as Arrow tables: the one schema of Parquet files and of the Ray stage."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from sightword.outputs.stamps import version
from sightword.outputs.text import valid
from sightword.results import Result

FORMAT = 1

_BOX = pa.struct({"box": pa.list_(pa.int32()), "score": pa.float64()})
_TAG = pa.struct({"label": pa.string(), "score": pa.float64(), "boxes": pa.list_(_BOX)})
SCHEMA = pa.schema(
    {
        "path": pa.string(),
        "width": pa.int32(),
        "height": pa.int32(),
        "caption": pa.string(),
        "tags": pa.list_(_TAG),
        "error": pa.string(),
    },
    metadata={"sightword.format": str(FORMAT), "sightword.version": version()},
)


def to_table(results: Iterable[Result]) -> pa.Table:
    rows = pa.array(list(map(_row, results)), pa.struct(SCHEMA))
    return pa.Table.from_arrays(rows.flatten(), schema=SCHEMA)


def from_table(table: pa.Table) -> Iterator[Result]:
    return map(Result.from_dict, table.to_pylist())


def _row(result: Result) -> tuple:
    path, caption, error = (x and valid(x) for x in (result.path, result.caption, result.error))
    tags = [
        (valid(tag.label), tag.score, tag.boxes and [(x.box, x.score) for x in tag.boxes])
        for tag in result.tags
    ]
    return path, result.width, result.height, caption, tags, error
