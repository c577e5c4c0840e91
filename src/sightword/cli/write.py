"""Write keywords and captions for a photo program or a trainer."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import get_args

from sightword.cli import arguments, describing, sources
from sightword.cli.messages import make_way, progress, say
from sightword.outputs.table import printable
from sightword.results import Result
from sightword.sidecars.targets import Change, Target, check_target


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    sources.add_paths(parser, shards=False)
    meaning = "what is to read the files"
    add("--to", required=True, type=str.lower, choices=get_args(Target), help=meaning)
    add("--embed", action="store_true", help="write inside JPEGs, as Lightroom needs")
    add_dry_run(parser)
    describing.add_options(parser)
    parser.set_defaults(boxes=False)


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="only say what would change")


def run(call: argparse.Namespace) -> int:
    from sightword.sidecars.run import write

    options = describing.options(call)
    with arguments.checked(call):
        check_target(call.to, call.embed)
    pictures, bar = sources.found(call), progress(None)

    def describe(paths: list[str]) -> Iterator[Result]:
        bar.total = len(paths)
        for result in describing.described(call, options, paths):
            yield result
            bar.update()

    def changes() -> Iterator[Change]:
        with bar:
            for change in write(
                pictures, call.to, describe, embed=call.embed, dry_run=call.dry_run
            ):
                if change.action != "unchanged":
                    make_way(bar)
                yield change

    return report(changes(), call)


def report(changes: Iterable[Change], call: argparse.Namespace) -> int:
    """A line for each file that is changed, kept or refused. Returns the exit status."""
    counts, tense = Counter[str](), "would be " if call.dry_run else ""
    for change in changes:
        counts[change.action] += 1
        if change.error:
            say(f"{change.file or change.path}: {change.error}")
        elif change.action != "unchanged":
            note = "someone else wrote or edited it" if change.action == "kept" else change.added
            print(printable(f"{tense}{change.action} {change.file}" + (note and f": {note}")))
    totals = ", ".join(f"{count} {action}" for action, count in counts.items()) or "nothing to do"
    say(totals + (" (dry run)" if call.dry_run else ""))
    return 1 if counts["failed"] else 0
