"""Serve a web page and a JSON API, on this machine alone unless you say otherwise."""

import argparse
import os
import re
import socket
import sys

import sightword
from sightword.cli import arguments
from sightword.errors import SightwordError
from sightword.extras import needs

SHORTEST_TOKEN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, default=8000, metavar="N", help="or 0 for any free one (%(default)s)")
    add("--host", default="127.0.0.1", help="any but loopback needs a token (%(default)s)")
    add("--token", help="what clients must send; SIGHTWORD_TOKEN keeps it out of the process list")
    arguments.add_model(parser)
    arguments.add_speed(parser)


def run(call: argparse.Namespace) -> int:
    with needs("serve", "serving"):
        import python_multipart  # noqa: F401  (FastAPI would ask for it by another name)
        import uvicorn

        from sightword.service.app import create_app
        from sightword.service.guard import is_loopback

    token = call.token or os.environ.get("SIGHTWORD_TOKEN")
    if not 0 <= call.port <= 65535:
        call.parser.error(f"a port is from 0 to 65535, not {call.port}")
    if token and not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", token):
        call.parser.error(f"a token needs {SHORTEST_TOKEN} or more ASCII characters, and no spaces")
    if not token and not is_loopback(call.host):
        call.parser.error(f"listening on {call.host!r} needs a token: set SIGHTWORD_TOKEN")
    with _listening(call.host, call.port) as listener:
        app = create_app(_warmed(call), token)
        host = f"[{call.host}]" if ":" in call.host else call.host
        print(f"Sightword is at http://{host}:{listener.getsockname()[1]}/", file=sys.stderr)
        config = uvicorn.Config(app, log_level="warning", ws="none", proxy_headers=False)
        uvicorn.Server(config).run([listener])
    return 0


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SightwordError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    # Else a response's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _warmed(call: argparse.Namespace) -> "sightword.pipeline.Model":
    """So that a fault shows now, and the first requests are as quick as the rest."""
    from PIL import Image

    model = sightword.load(call.model, fast=call.fast, device=call.device)
    # Both graphs come before the other heads, since loading one takes twice its memory.
    for sight in [model.see(Image.new("RGB", (1, 1)), threads) for threads in (None, 1)]:
        model.describe(sight, boxes=True)
    return model
