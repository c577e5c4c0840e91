"""Time every feature through every interface, and then Sightword beside two other systems.

    python benchmarks/speed.py DATA/eval/coco DATA/eval/things -o speed

Each folder holds JPEGs and references, as for `sightword evaluate`. Run it on an idle Linux or
macOS machine, with the `dev` extra. The whole grid takes hours on two cores, and 17 GB of temporary
files. The options choose a part of it. Rows that the output folder has already are not run again.
"""

import argparse
import json
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from parts import features, photos, report
from parts.processes import command, in_new_process

from sightword.runtime.parallel import cores

SIZES = ("small", "24MP")


class Log:
    def __init__(self, path: Path) -> None:
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self.rows = [json.loads(line) for line in path.read_text().splitlines()]

    def has(self, key: dict[str, Any]) -> bool:
        return any(key.items() <= row.items() for row in self.rows)

    def add(self, row: dict[str, Any]) -> None:
        self.rows.append(row)
        with self._path.open("a") as file:
            print(json.dumps(row), file=file)


def time_features(call: argparse.Namespace, log: Log) -> None:
    jpegs = [x for x in photos.found_in(*call.folders) if x.suffix.lower() in (".jpg", ".jpeg")]
    jobs = [(x, y) for x in call.features for y in features.OFFERED[x] if y in call.interfaces]
    for count, size in product(call.counts, call.sizes):
        keys = ({"feature": x, "interface": y, "count": count, "size": size} for x, y in jobs)
        if not (missing := [key for key in keys if not log.has(key)]):
            continue
        with TemporaryDirectory() as scratch:
            paths, _ = in_new_process(
                photos.fill, Path(scratch, "photos"), jpegs, count, size != "small"
            )
            for key in missing:
                log.add(key | features.measure(key["feature"], key["interface"], paths)._asdict())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="FOLDER")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER")
    add("--features", nargs="*", choices=features.OFFERED, default=features.OFFERED)
    add("--interfaces", nargs="+", choices=features.INTERFACES, default=features.INTERFACES)
    add("--counts", nargs="+", type=int, default=(1, 100, 2000), metavar="N")
    add("--sizes", nargs="+", choices=SIZES, default=SIZES)
    add("--peers", type=int, default=100, metavar="N", help="photos from each folder, or 0 to skip")
    call = parser.parse_args()
    timed, compared = (Log(call.output / f"{name}.jsonl") for name in ("features", "peers"))

    in_new_process(features.prepare)
    helps = sorted(command("--help").seconds for _ in range(5))
    print(f"{cores()} cores. `sightword --help` takes {helps[2]:.2f} s.\n", flush=True)
    time_features(call, timed)
    print(report.features_table(timed.rows), flush=True)
    if call.peers and not compared.rows:
        from parts.peers import compare  # last, since PyTorch would count in every child's memory

        for row in list(compare(call.folders, call.peers)):
            compared.add(row)
    if compared.rows:
        print(f"\n{report.peers_table(compared.rows)}")
        report.plot(compared.rows, call.output / "speed.png")


if __name__ == "__main__":
    main()
