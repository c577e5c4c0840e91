"""Parse the call, run a subcommand, and turn failures into messages and an exit status."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from sightword.errors import SightwordError

COMMANDS = (
    *("describe", "write", "undo", "search", "teach", "forget", "store", "serve"),
    *("labels", "nouns", "align", "tsne", "evaluate"),
    *("train", "train-captioner", "train-locator", "tables", "ablations"),
)


def main(arguments: Sequence[str] | None = None) -> int:
    """0 if all went well, 1 if something failed, 2 for a wrong call."""
    parser = argparse.ArgumentParser(
        prog="sightword", description="Name what is in a picture, on your own computer."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"sightword.cli.{name.replace('-', '_')}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run, parser=command)
    call = parser.parse_args(arguments)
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
