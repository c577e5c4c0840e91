"""Real servers on loopback, each on a free port."""

import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import uvicorn

from sightword.cli.serve import _listening


@contextmanager
def serving(home, *arguments, **variables):
    command = [sys.executable, "-m", "sightword", "serve", "--port", "0", *arguments]
    environment = os.environ | {"SIGHTWORD_HOME": str(home)} | variables
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(x for x in process.stderr if "Sightword is at" in x)
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield SimpleNamespace(url=re.search(r"http\S+(?=/)", line)[0], pid=process.pid)
        finally:
            process.kill()


@contextmanager
def hosting(app):
    """In this process, so that a test can patch its limits."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", ws="none", lifespan="off"))
    with _listening("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
