"""One job per core, in order. Pillow and ONNX Runtime release the GIL, so threads suffice."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import loky

Item = TypeVar("Item")
Answer = TypeVar("Answer")


@cache
def cores() -> int:
    """Those that this process may use, within its affinity and its container's quota."""
    return loky.cpu_count()


def ordered_map(
    job: Callable[[Item], Answer], items: Iterable[Item], workers: int | None = None
) -> Iterator[Answer]:
    """Unlike `Executor.map`, reads only a few items ahead, so memory stays flat."""
    workers = workers or cores()
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Answer]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(job, item))
            if len(pending) >= 4 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
