"""Write keywords and captions for a photo program or a trainer."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import get_args

from sightword.cli import arguments, describing, sources
from sightword.results import Result
from sightword.sidecars.targets import Change, Target, check_target


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    sources.add_paths(parser)
    add("--to", required=True, choices=get_args(Target), help="what is to read the files")
    add("--embed", action="store_true", help="write inside JPEGs, as Lightroom needs")
    add_dry_run(parser)
    describing.add_options(parser)
    parser.set_defaults(boxes=False)


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="only say what would change")


def run(call: argparse.Namespace) -> int:
    from tqdm import tqdm

    from sightword.sidecars.run import write

    options = describing.options(call)
    with arguments.checked(call):
        check_target(call.to, call.embed)

    def describe(paths: list[str]) -> Iterator[Result]:
        results = describing.described(call, options, paths)
        yield from tqdm(results, total=len(paths), unit="photo", leave=False, disable=None)

    pictures, _ = sources.pictures(call)
    return report(write(pictures, call.to, describe, embed=call.embed, dry_run=call.dry_run), call)


def report(changes: Iterable[Change], call: argparse.Namespace) -> int:
    """A line for each file that is changed, kept or refused. Returns the exit status."""
    from tqdm import tqdm

    counts, tense = Counter[str](), "would be " if call.dry_run else ""
    for change in changes:
        counts[change.action] += 1
        if change.error:
            tqdm.write(f"sightword: {change.file or change.path}: {change.error}", sys.stderr)
        elif change.action != "unchanged":
            note = "someone else wrote or edited it" if change.action == "kept" else change.added
            tqdm.write(f"{tense}{change.action} {change.file}" + (note and f": {note}"))
    totals = ", ".join(f"{count} {action}" for action, count in counts.items()) or "nothing to do"
    print(f"sightword: {totals}" + (" (dry run)" if call.dry_run else ""), file=sys.stderr)
    return 1 if counts["failed"] else 0
