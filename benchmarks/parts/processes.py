"""Time and peak memory of the command, of a function, and of the server. Linux and macOS only.

A child's peak starts from its parent's, so call these before loading any model.
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from typing import Any, NamedTuple

import httpx

COMMAND = [sys.executable, "-m", "sightword"]
MEGABYTES = 1e-6 if sys.platform == "darwin" else 1024e-6  # in a unit of `ru_maxrss`


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def seconds(job: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def command(*words: object) -> Cost:
    with tempfile.TemporaryFile("w+") as messages:
        start, call = time.perf_counter(), [*COMMAND, *map(str, words)]
        process = subprocess.Popen(call, stdout=subprocess.DEVNULL, stderr=messages)
        peak, spent = peak_at_exit(process), time.perf_counter() - start
        if process.returncode:
            messages.seek(0)
            sys.exit(f"sightword {words[0]} failed: {messages.read()[-1000:]}")
    return Cost(spent, peak)


def in_new_process(job: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    """What it returns, and its peak megabytes."""
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(_with_peak, job, *arguments).result()


@contextmanager
def server(*words: str) -> Iterator[tuple[httpx.Client, subprocess.Popen[bytes]]]:
    call = [*COMMAND, "serve", "--port", "0", *words]
    with subprocess.Popen(call, stderr=subprocess.PIPE) as process:
        try:
            address = re.search(r"http://\S+", process.stderr.readline().decode())[0]
            limits = httpx.Limits(max_connections=None)
            with httpx.Client(
                base_url=address, timeout=None, limits=limits, trust_env=False
            ) as client:
                client.get("health")
                yield client, process
        finally:
            process.terminate()


def peak_at_exit(process: subprocess.Popen[Any]) -> float:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_maxrss * MEGABYTES


def _with_peak(job: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    return job(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MEGABYTES
