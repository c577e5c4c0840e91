"""Show what is kept from run to run, or clear it."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    meaning = "delete the stored results and embeddings; taught words stay"
    parser.add_argument("--clear", action="store_true", help=meaning)


def run(call: argparse.Namespace) -> int:
    from sightword.store import tables

    if call.clear:
        tables.clear()
    for name, value in tables.summary().items():
        print(f"{name}: {value}")
    return 0
