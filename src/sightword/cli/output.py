"""Write a result for each picture as it comes, with progress."""

import argparse
import io
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from sightword.cli import formats
from sightword.results import Result


def add_output(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="write here, not to standard output")
    add("--format", choices=("table", "jsonl"), help="default: jsonl for -o *.jsonl, else table")


def check_output(call: argparse.Namespace) -> None:
    if call.output and not formats.is_replaceable(call.output):
        call.parser.error(
            f"{call.output} exists and is not Sightword's output: choose another name"
        )


def write_results(results: Iterable[Result], total: int | None, call: argparse.Namespace) -> int:
    """Returns the exit status."""
    from tqdm import tqdm

    jsonl = call.format == "jsonl" if call.format else str(call.output).lower().endswith(".jsonl")
    failed = 0
    with ExitStack() as stack:
        out = sys.stdout
        if isinstance(out, io.TextIOWrapper):  # a redirected stream may not be able to spell a name
            out.reconfigure(errors="backslashreplace")
        if call.output:
            out = stack.enter_context(call.output.open("w", encoding="utf-8"))
        # Not drawn on short runs, and seldom if it is going to a log.
        pause = 0.1 if sys.stderr.isatty() else 10
        progress = stack.enter_context(
            tqdm(total=total, unit="photo", delay=2, mininterval=pause, leave=False)
        )
        if not jsonl:
            print(formats.HEADER, file=out)
        for result in results:
            failed += result.error is not None
            if out.isatty():
                progress.clear()
            row = formats.json_line(result) if jsonl else formats.table_row(result)
            print(row, file=out, flush=True)
            progress.update()
    if failed:
        print(f"sightword: {failed} of {total} failed", file=sys.stderr)
    return 1 if failed else 0
