"""Draw captioners' visual vocabularies with t-SNE."""

import argparse

import sightword


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a photo, or a folder of them")
    parser.add_argument("-o", "--output", required=True, metavar="FILE.png", help="the drawing")
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="FOLDER",
        help="or random, bert or shipped; may be repeated (those three)",
    )


def run(call: argparse.Namespace) -> int:
    for name, share in sightword.tsne(call.paths, call.output, call.model).items():
        print(f"{name}: {share:.1%} of regions are nearest their own tag")
    return 0
