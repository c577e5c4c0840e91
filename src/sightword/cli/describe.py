"""Tag and caption pictures."""

import argparse
import io
import sys
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import sightword
from sightword.cli import formats
from sightword.results import MIN_SCORE, TOP_K, Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="an image, or a folder to search for images")
    add("-o", "--output", type=Path, metavar="FILE", help="write here, not to standard output")
    add("--format", choices=("table", "jsonl"), help="default: jsonl for -o *.jsonl, else table")
    add("--top-k", type=int, default=TOP_K, metavar="N", help="at most N tags (%(default)s)")
    add(
        "--min-score",
        type=float,
        default=MIN_SCORE,
        metavar="P",
        help="only tags that score P or more, from 0 to 1 (%(default)s)",
    )
    add("--no-caption", action="store_true", help="tags only")
    add("--model", type=Path, metavar="FOLDER", help="a folder that `sightword train` wrote")


def run(call: argparse.Namespace) -> int:
    from tqdm import tqdm

    from sightword.inputs.files import expand

    try:
        options = Options(call.top_k, call.min_score, not call.no_caption)
    except ValueError as error:
        call.parser.error(str(error))
    if call.output and not formats.is_replaceable(call.output):
        call.parser.error(
            f"{call.output} exists and is not Sightword's output: choose another name"
        )
    jsonl = call.format == "jsonl" if call.format else str(call.output).lower().endswith(".jsonl")

    sources = list(expand(call.paths))
    results = sightword.load(call.model).describe_many(sources, **asdict(options))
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
            tqdm(total=len(sources), unit="photo", delay=2, mininterval=pause, leave=False)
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
        print(f"sightword: {failed} of {len(sources)} could not be read", file=sys.stderr)
    return 1 if failed else 0
