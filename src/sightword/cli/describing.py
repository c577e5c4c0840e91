"""The options that choose what is said of a picture, for every subcommand that describes."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import sightword
from sightword.cli import arguments
from sightword.errors import DataError
from sightword.results import MIN_SCORE, TOP_K, Options, Result

if TYPE_CHECKING:
    from sightword.inputs.many import Sources
    from sightword.pipeline import Model


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--top-k", type=int, metavar="N", help=f"at most N tags ({TOP_K}, or all of --labels)")
    add(
        "--min-score",
        type=float,
        default=MIN_SCORE,
        metavar="P",
        help="only tags and boxes that score P or more, from 0 to 1 (%(default)s)",
    )
    add("--no-caption", dest="caption", action="store_false", help="tags only")
    add("--labels", type=Path, metavar="FILE", help="score exactly these labels, one a line")
    add("--add", type=Path, default=(), metavar="FILE", help="words to add to the vocabulary")
    add("--block", type=Path, default=(), metavar="FILE", help="words for no tag or caption to use")
    add("--no-taught", dest="taught", action="store_false", help="without the words you taught")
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
    arguments.add_speed(parser)
    add_store(parser)


def add_store(parser: argparse.ArgumentParser) -> None:
    meaning = "neither use nor keep stored results, as SIGHTWORD_STORE=off does for every call"
    parser.add_argument("--no-store", action="store_true", help=meaning)


def options(call: argparse.Namespace) -> Options:
    try:
        return Options(**{name: vars(call)[name] for name in vars(Options())})
    except (ValueError, DataError) as error:
        call.parser.error(str(error))
        raise


def model(call: argparse.Namespace) -> "Model":
    off = os.environ.get("SIGHTWORD_STORE", "").strip().lower() in ("off", "0", "no", "false")
    return sightword.load(call.model, not (off or call.no_store), call.fast, call.device)


def described(call: argparse.Namespace, how: Options, pictures: "Sources") -> Iterator[Result]:
    with arguments.checked(call):
        return model(call).describe_many(pictures, **vars(how))
