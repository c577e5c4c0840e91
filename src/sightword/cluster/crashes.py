"""Ray retries a dead worker's task for ever, so a file that crashes a decoder would hang a job."""

from collections import Counter
from typing import Any

import pyarrow as pa
import ray

from sightword.cluster.stage import Describer
from sightword.outputs.arrow import to_table
from sightword.results import Result

ATTEMPTS = 3


class Tally:
    """How often each picture has been begun and not finished. It outlives the workers."""

    def __init__(self) -> None:
        self._begun: Counter[int] = Counter()

    def begin(self, number: int) -> int:
        self._begun[number] += 1
        return self._begun[number]

    def finish(self, number: int) -> None:
        del self._begun[number]


def new_tally() -> Any:
    return ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(Tally).remote()


class WaryDescriber(Describer):
    """For Arrow batches whose rows have a `number`."""

    def __init__(self, tally: Any, **settings: Any) -> None:
        super().__init__(**settings)
        self._tally = tally

    def __call__(self, batch: pa.Table) -> pa.Table:
        return to_table(map(self._attempt, batch.to_pylist()))

    def _attempt(self, row: dict[str, Any]) -> Result:
        if ray.get(self._tally.begin.remote(row["number"])) > ATTEMPTS:
            return Result(None, error=f"a worker died on this picture {ATTEMPTS} times")
        result = self._describe(row["bytes"], row["path"])
        ray.get(self._tally.finish.remote(row["number"]))
        return result
