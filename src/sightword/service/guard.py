"""Who may ask: this machine's programs and our own page, or whoever has the token."""

import asyncio
import ipaddress
import json
import re
import secrets
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src blob: data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Seconds for which a refused upload is still read: in all, and with nothing arriving.
DRAIN, PAUSE = 2, 0.25


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    token: str | None
    public: Container[str]  # paths that need no token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            await refuse(refusal, scope, receive, marked)
        else:
            await self.app(scope, receive, marked)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, public = Headers(scope=scope), scope["path"] in self.public
        host = headers.get("host", "").lower()
        # A site can point its own name at 127.0.0.1, but it cannot change the Host that is sent.
        if not self.token and not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            return problem(403, "without a token, the Host must be localhost or a loopback address")
        foreign = headers.get("origin", f"//{host}").lower().partition("//")[2] != host
        if foreign or (headers.get("sec-fetch-site") in ("cross-site", "same-site") and not public):
            return problem(403, "another site's page cannot use this service")
        if self.token and not public:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(
                given.strip().encode(), self.token.encode()
            ):
                cause = "send the token as 'Authorization: Bearer TOKEN'"
                return problem(401, cause, {"WWW-Authenticate": "Bearer"})
        return None


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def problem(status: int, cause: str, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps({"error": cause}), status, headers, "application/json")


async def refuse(answer: Response, scope: Scope, receive: Receive, send: Send) -> None:
    """Many clients read no answer until they have sent all, and would see only a broken pipe."""
    if "expect" not in Headers(scope=scope):  # such a client has sent nothing yet
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN):
                while (await asyncio.wait_for(receive(), PAUSE)).get("more_body"):
                    pass
    await answer(scope, receive, send)
