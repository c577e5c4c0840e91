"""The HTTP service's cost over the Python call, and its answers to 200 clients at once.

python benchmarks/service.py FOLDER
"""

import os
import statistics
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import psutil
from parts.photos import found_in
from parts.processes import seconds, server

import sightword

LONE, CROWD, WAVES = 24, 200, 3

if __name__ == "__main__":
    photos = [path.read_bytes() for path in found_in(sys.argv[1])[:LONE]]
    with tempfile.TemporaryDirectory() as home:
        os.environ["SIGHTWORD_HOME"] = home
        with server() as (client, process):

            def send(photo: bytes) -> int:
                return client.post("describe", files={"image": ("a.jpg", photo)}).status_code

            model, memory = sightword.load(), psutil.Process(process.pid).memory_info
            model.describe(photos[0])
            gaps = [seconds(send, photo) - seconds(model.describe, photo) for photo in photos]
            print(f"a lone request, over the Python call: {1000 * statistics.median(gaps):.1f} ms")
            print(f"memory: {memory().rss / 1e6:.0f} MB")
            for _ in range(WAVES):
                with ThreadPoolExecutor(CROWD) as pool:
                    statuses = Counter(pool.map(send, islice(cycle(photos), CROWD)))
                print(f"{CROWD} clients: {dict(statuses)}, {memory().rss / 1e6:.0f} MB")
