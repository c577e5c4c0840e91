"""How large a picture may be, and how much memory the pictures being decoded may take together."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sightword.errors import ImageError

MAX_PIXELS = 1_000_000_000
MAX_SIDE = 500_000
MAX_MEMORY = 4_000_000_000  # bytes, for a picture whose format cannot be decoded in parts
SHARED_MEMORY = 2_000_000_000  # a picture that needs more is decoded alone
HUGE = 80_000_000  # pixels; larger pictures are shrunk band by band
MISSING = 0.1  # the share of a picture that a file may have lost from its end

Size = tuple[int, int]
# A reader calls this with the bytes that it is about to need, and waits until they are free.
Claim = Callable[[int], None]


def check_size(size: Size) -> None:
    if size[0] * size[1] > MAX_PIXELS or max(size) > MAX_SIDE:
        raise ImageError(
            f"the image is too large: it has {size[0]} x {size[1]} pixels, and the limits are "
            f"{MAX_PIXELS // 10**6} megapixels and {MAX_SIDE} a side"
        )


def check_rows(missing: int, rows: int) -> None:
    if missing > MISSING * rows:
        raise ImageError(f"the file is cut short: {missing / rows:.0%} of the picture is missing")


class Budget:
    """Memory that threads take turns with."""

    def __init__(self, total: int) -> None:
        self._total, self._used = total, 0
        self._freed = threading.Condition()
        self._queue = threading.Lock()  # so that small claims cannot starve a large one

    @contextmanager
    def share(self) -> Iterator[Claim]:
        """Each claim replaces the one before, so no thread waits while it holds something."""
        held = 0

        def release() -> None:
            nonlocal held
            with self._freed:
                self._used, held = self._used - held, 0
                self._freed.notify_all()

        def claim(need: int) -> None:
            nonlocal held
            if need > MAX_MEMORY:
                raise ImageError(
                    f"the image is too large: as it is stored, decoding takes {need / 1e9:.1f} GB, "
                    f"and the limit is {MAX_MEMORY / 1e9:.0f} GB; save it as a baseline JPEG"
                )
            release()
            with self._queue, self._freed:
                self._freed.wait_for(lambda: not self._used or self._used + need <= self._total)
                self._used, held = self._used + need, need

        try:
            yield claim
        finally:
            release()


BUDGET = Budget(SHARED_MEMORY)
