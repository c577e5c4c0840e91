"""The options that choose what is said of a picture, for every subcommand that describes."""

import argparse

from sightword.cli import arguments
from sightword.results import MIN_SCORE, Options


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    arguments.add_top_k(parser)
    add(
        "--min-score",
        type=float,
        default=MIN_SCORE,
        metavar="P",
        help="only tags that score P or more, from 0 to 1 (%(default)s)",
    )
    add("--no-caption", action="store_true", help="tags only")
    add(
        "--mention",
        action="append",
        default=[],
        metavar="WORD",
        help="the caption must use this word or phrase; may be repeated",
    )
    arguments.add_search(parser)
    arguments.add_tag_choices(parser)
    arguments.add_model(parser)


def options(call: argparse.Namespace) -> Options:
    with arguments.checked(call):
        given = {name: vars(call)[name] for name in vars(Options()) if name != "caption"}
        return Options(caption=not call.no_caption, **given)
