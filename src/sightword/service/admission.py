"""How much may come in: a bounded queue of uploads, each of a bounded size."""

import asyncio

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sightword.runtime.parallel import cores
from sightword.service.guard import problem, refuse

LARGEST = 256 << 20  # bytes in a request; a medium-format RAW file has about 200 MB
WAITING = 32  # requests, beside one at work on each core
SILENCE = 30  # seconds after which a stalled upload gives up its place


class Admission:
    """A place is taken before the body is read, and a large body waits on disk."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self.inside = app, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        too_large = f"a request can have {LARGEST >> 20} MB at most"
        if scope.get("method") != "POST":
            await self._app(scope, receive, send)
        elif int(Headers(scope=scope).get("content-length", 0)) > LARGEST:
            await refuse(problem(413, too_large), scope, receive, send)
        elif self.inside >= WAITING + cores():
            busy = problem(503, "the queue is full: try again shortly", {"Retry-After": "2"})
            await refuse(busy, scope, receive, send)
        else:
            self.inside += 1
            try:
                await self._app(scope, _limited(receive, too_large), send)
            finally:
                self.inside -= 1


def _limited(receive: Receive, too_large: str) -> Receive:
    """A chunked body does not say its size beforehand."""
    size = 0

    async def more() -> Message:
        nonlocal size
        try:
            async with asyncio.timeout(SILENCE):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "the upload stalled") from None
        if (size := size + len(message.get("body", b""))) > LARGEST:
            raise HTTPException(413, too_large)
        return message

    return more
