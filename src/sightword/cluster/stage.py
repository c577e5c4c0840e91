"""The class for `map_batches`."""

import os
from typing import Any

import pyarrow as pa
import ray

import sightword
from sightword.cluster import storage
from sightword.errors import DataError, ImageError, MentionError
from sightword.inputs.images import Member
from sightword.outputs.arrow import to_table
from sightword.results import File, Options, Result


class Describer:
    """Turns a batch of pictures into rows of the Parquet schema. Each actor loads the model once.

    `column` holds files' bytes, or their paths or URIs. `path_column` names each row, and is read
    where `column` is missing or null. The options are those of `Model.describe`.
    """

    def __init__(
        self,
        model: File | None = None,
        column: str = "bytes",
        path_column: str = "path",
        fast: bool = False,
        **options: Any,
    ) -> None:
        self._options = vars(Options(**options))
        self._columns = (column, path_column)
        self._model = sightword.load(model, fast=fast)
        self._threads = _given_cpus()

    def __call__(self, batch: Any) -> pa.Table:
        """`batch` is in any of Ray's formats: NumPy arrays by name, Arrow or pandas."""
        names = batch.column_names if isinstance(batch, pa.Table) else list(batch)
        if not (present := [name for name in self._columns if name in names]):
            wanted = " or ".join(map(repr, self._columns))
            raise DataError(f"expected a column named {wanted}, but there are only {names}")
        nulls = [None] * len(batch[present[0]])
        images, paths = (_values(batch[x]) if x in names else nulls for x in self._columns)
        return to_table(map(self._describe, images, paths))

    def _describe(self, image: Any, name: Any) -> Result:
        name = image if name is None and isinstance(image, str) else name
        path = os.fsdecode(name) if isinstance(name, bytes) else name if name is None else str(name)
        source = path if image is None else image
        try:
            if source is None:
                raise ImageError("the row holds no picture")
            if isinstance(source, str) and storage.is_uri(source):
                source = storage.read(source)
            if path and isinstance(source, bytes):
                source = Member(path, source)  # the suffix helps to tell RAW files from TIFF
            sight = self._model.see(source, self._threads)
            return self._model.describe(sight._replace(path=path), **self._options)
        except (ImageError, MentionError) as error:
            return Result(path, error=str(error))


def _values(column: Any) -> list[Any]:
    """With None for a null, which pandas spells in several ways."""
    if isinstance(column, pa.ChunkedArray):
        return column.to_pylist()
    if hasattr(column, "isna"):
        return [None if null else x for x, null in zip(column, column.isna(), strict=True)]
    return list(column)


def _given_cpus() -> int:
    """An actor sees all of its machine's cores, but shares them with other actors."""
    if not ray.is_initialized():
        return 1
    context = ray.get_runtime_context()
    if context.get_task_id() is None:  # the driver, which is given none
        return 1
    return max(1, int(context.get_assigned_resources().get("CPU", 1)))
