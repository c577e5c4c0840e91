"""Find the pictures that show what a text describes."""

import argparse
import json

from sightword.cli import arguments, describing, output, sources
from sightword.outputs.table import printable
from sightword.results import MATCHES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", metavar="TEXT", help='such as "red kite on a beach", in any common language')
    sources.add_paths(parser)
    add("--top-k", type=int, default=MATCHES, metavar="N", help="at most N pictures (%(default)s)")
    add("--format", choices=("table", "jsonl"), default="table", help="(%(default)s)")
    arguments.add_speed(parser)
    describing.add_store(parser)
    parser.set_defaults(model=None)


def run(call: argparse.Namespace) -> int:
    with arguments.checked(call):
        model = describing.model(call)
        matches = model.search(call.text, sources.named(call), call.top_k, call.exclude)
    for match in matches.found:
        row = f"{match.score:.4f}  {printable(str(match.path))}"
        print(json.dumps(vars(match)) if call.format == "jsonl" else row)
    return output.report_failures(matches.failed)
