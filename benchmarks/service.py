"""The HTTP service beside the Python call and the command, and then under 200 clients.

python benchmarks/service.py FOLDER
"""

import http.client
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil

import sightword

COMMAND = [sys.executable, "-m", "sightword"]
PHOTOS, LONE, CROWD, WAVES = 64, 24, 200, 3


def post(port: int, photo: Path) -> int:
    head = b'--x1y2\r\nContent-Disposition: form-data; name="image"; filename="a.jpg"\r\n\r\n'
    kind = {"Content-Type": "multipart/form-data; boundary=x1y2"}
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("POST", "/describe", head + photo.read_bytes() + b"\r\n--x1y2--\r\n", kind)
    answer = connection.getresponse()
    answer.read()
    connection.close()
    assert answer.status == 200 or answer.getheader("Retry-After")
    return answer.status


def seconds(job: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def measure(photos: list[Path], send: Callable[[Path], int], server: psutil.Process) -> None:
    model = sightword.load()
    model.describe(photos[0])
    gaps = [seconds(send, photo) - seconds(model.describe, photo) for photo in photos[:LONE]]
    print(f"a lone request, over the Python call: {1000 * statistics.median(gaps):.1f} ms")

    def command(some: list[Path]) -> None:
        subprocess.run([*COMMAND, "describe", "--no-store", *some], check=True, capture_output=True)

    ours = (seconds(command, photos) - seconds(command, photos[:2])) / (len(photos) - 2)
    with ThreadPoolExecutor(8) as pool:
        served = seconds(lambda: list(pool.map(send, photos))) / len(photos)
    print(f"the command, less its start: {1000 * ours:.0f} ms a photo")
    print(f"8 clients: {1000 * served:.0f} ms a photo, {ours / served:.0%} of its throughput")

    print(f"memory: {server.memory_info().rss / 1e6:.0f} MB")
    for _ in range(WAVES):
        with ThreadPoolExecutor(CROWD) as pool:
            statuses = Counter(pool.map(send, (photos[i % len(photos)] for i in range(CROWD))))
        print(f"{CROWD} clients: {dict(statuses)}, {server.memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["SIGHTWORD_HOME"] = home
        with subprocess.Popen(
            [*COMMAND, "serve", "--port", "0"], stderr=subprocess.PIPE
        ) as process:
            try:
                port = int(re.search(rb":(\d+)/", process.stderr.readline())[1])
                paths = sorted(Path(sys.argv[1]).glob("*.jpg"))[:PHOTOS]
                measure(paths, partial(post, port), psutil.Process(process.pid))
            finally:
                process.terminate()
