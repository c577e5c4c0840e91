"""Write a result for each picture as it comes, with progress."""

import argparse
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from sightword.cli.messages import make_way, progress, say
from sightword.errors import SightwordError
from sightword.outputs import files, table
from sightword.outputs.formats import FORMATS, Format, choose
from sightword.results import Result


def add_output(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=_file, metavar="FILE", help="write here, not to standard output")
    suffixes = ", ".join(form.SUFFIX for form in FORMATS.values() if form is not table)
    add("--format", choices=FORMATS, help=f"default: by -o's suffix ({suffixes}), else table")


def check_output(call: argparse.Namespace) -> None:
    if choose(call.format, call.output).BINARY and _on_terminal(call.output):
        call.parser.error("this format is binary, and would garble the terminal: use -o FILE")
    if not call.output:
        return
    try:
        files.check(call.output)
    except SightwordError as error:
        call.parser.error(str(error))
    if not files.is_stream(call.output) and _is_input(call.output, call.paths):
        call.parser.error(f"{call.output} could be one of the inputs: choose another name")
    suffix = call.output.suffix.lower()
    if not call.format and choose(None, call.output) is table and suffix not in ("", table.SUFFIX):
        say(f"{suffix} names no format, so {call.output} will be a table of text: see --format")


def write_results(results: Iterable[Result], total: int | None, call: argparse.Namespace) -> int:
    """Returns the exit status."""
    path, form = call.output, choose(call.format, call.output)
    earlier = path and not files.is_stream(path) and path.exists() and path.stat().st_size
    shown, count, failed = _on_terminal(path), 0, 0

    def counted() -> Iterator[Result]:
        nonlocal count, failed
        cause = "there are no inputs"
        for result in results:
            count += 1
            if result.error is not None:
                failed += 1
                cause = f"{result.path!r}: {result.error}"
            if shown:
                make_way(bar)
            elif result.error is not None:  # or it would be lost among the rows
                make_way(bar)
                say(f"{result.path}: {result.error}")
            yield result
            bar.update()
        if earlier and failed == count:  # as after a typing slip, or with a drive unplugged
            raise SightwordError(f"no picture was described ({cause}), so {path} is left as it was")

    with progress(total) as bar:
        if path:
            files.write(counted(), path, form)
        else:
            _print(counted(), form)
    if failed:
        say(f"{failed} of {count} failed")
    return 1 if failed else 0


def report_failures(results: Iterable[Result]) -> int:
    """Returns the exit status."""
    failed = [result for result in results if result.error]
    for result in failed:
        say(f"{result.path}: {result.error}")
    return 1 if failed else 0


def _file(name: str) -> Path | None:
    if name.endswith(("/", os.sep)):  # which `Path` would drop
        raise argparse.ArgumentTypeError(f"{name} is a folder: name a file")
    return None if name == "-" else Path(name)


def _is_input(path: Path, inputs: list[str]) -> bool:
    """Whether it is named among them, or a search of them could find it, now or on a rerun."""
    from sightword.inputs.files import find, is_shard
    from sightword.inputs.names import is_picture

    def among(place: Path) -> bool:
        return place.exists() and any(os.path.exists(x) and place.samefile(x) for x in inputs)

    if is_picture(path.resolve().name) or among(path):
        return True
    return is_shard(path) and among(path.parent) and is_shard(next(find([path.parent])))


def _print(results: Iterable[Result], form: Format) -> None:
    """Only the table follows the terminal's width and encoding."""
    if form is not table:
        files.pour(results, sys.stdout.buffer, form)
        return
    for row in table.rows(results, shutil.get_terminal_size((table.WIDTH, 0)).columns):
        print(row, end="", flush=True)


def _on_terminal(path: Path | None) -> bool:
    if path is None:
        return sys.stdout.isatty()
    if not path.is_char_device():  # opening a pipe to look would end its reader
        return False
    with path.open("wb") as device:
        return device.isatty()
