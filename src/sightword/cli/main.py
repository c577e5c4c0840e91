"""Parse the call, run a subcommand, and turn failures into messages and an exit status."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from sightword.errors import SightwordError

COMMANDS = (
    *("describe", "write", "undo", "search", "teach", "forget", "store", "serve"),
    *("labels", "nouns", "align", "tsne", "evaluate"),
    *("train", "train-captioner", "train-locator", "tables", "ablations"),
)


def main(arguments: Sequence[str] | None = None) -> int:
    """0 if all went well, 1 if something failed, 2 for a wrong call."""
    call = _parsed(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected stream may not spell every name
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    warnings.filterwarnings("ignore", module="PIL")  # of flaws in metadata that change no result
    try:
        return int(call.run(call))
    except BrokenPipeError:  # as under `| head`; Python would complain again when it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (SightwordError, OSError) as error:
        print(f"sightword: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parsed(arguments: Sequence[str]) -> argparse.Namespace:
    """Each command has a parser of its own, since subparsers take no options between paths."""
    if not arguments or arguments[0] not in COMMANDS:
        _without_command(arguments)
    name, *rest = arguments
    module = _module(name)
    parser = argparse.ArgumentParser(prog=f"sightword {name}", description=module.__doc__)
    module.add_arguments(parser)
    parser.set_defaults(run=module.run, parser=parser)
    call, left = parser.parse_known_args(rest)  # first, since the other way overlooks a `--`
    return parser.parse_intermixed_args(rest) if left else call


def _without_command(arguments: Sequence[str]) -> NoReturn:
    parser = argparse.ArgumentParser(
        prog="sightword", description="Name what is in a picture, on your own computer."
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name in COMMANDS:
        commands.add_parser(name, help=_module(name).__doc__)
    if parser.parse_args(arguments).version:
        from sightword.outputs.stamps import version

        print(f"sightword {version()}")
        parser.exit()
    parser.exit(2, parser.format_help())


def _module(command: str) -> ModuleType:
    return import_module(f"sightword.cli.{command.replace('-', '_')}")
