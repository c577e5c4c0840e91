"""Score tags and captions against references: Sightword's, or any other system's."""

import argparse
import json
from pathlib import Path

import sightword
from sightword.cli import arguments
from sightword.pretrained import MINILM
from sightword.results import Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folders",
        nargs="*",
        type=Path,
        metavar="FOLDER",
        help="holds images/ and any of nouns.json, captions.json, instances.json and labels.json",
    )
    add(
        "--predictions",
        action="append",
        default=[],
        metavar="FILE",
        help="score these labels or sentences, not a model; may be repeated",
    )
    add(
        "--references",
        metavar="FILE",
        help="the truth: labels, sentences, or a COCO or nocaps file",
    )
    add("--embedder", default=MINILM, metavar="NAME", help="for the metric (%(default)s)")
    add("--curves", metavar="FILE.png", help="plot both kinds of precision-recall curve")
    add("--objects", nargs="+", default=[], metavar="CLASS", help="for the novel-object F1")
    add("--meteor", action="store_true", help="through the COCO toolkit, which needs Java")
    add("--spice", action="store_true", help="likewise; it downloads Stanford's parser")
    add("--results", metavar="FILE", help="write the captions here, as COCO and nocaps take them")
    arguments.add_search(parser)
    arguments.add_detector(parser)
    arguments.add_top_k(parser)
    arguments.add_tag_choices(parser)
    arguments.add_model(parser)
    arguments.add_speed(parser)


def run(call: argparse.Namespace) -> int:
    from sightword.evaluation.suite import Suite
    from sightword.outputs.stamps import version

    with arguments.checked(call):
        Options(call.top_k, beam=call.beam)
    if not call.folders and not call.references:
        call.parser.error("give a FOLDER, or --references")
    if len(call.folders) > 1:
        if call.curves or call.results:
            call.parser.error("--curves and --results take one FOLDER")
        for folder in call.folders:  # so that a fault in the last wastes no time on the first
            Suite.read(folder, Path(call.references) if call.references else None)
    options = {x: y for x, y in vars(call).items() if x not in ("folders", "run", "parser")}
    settings = {x: y for x, y in options.items() if y and x != "predictions"}
    for folder in call.folders or [Path()]:
        for system, figures in sightword.evaluate(folder, **options).items():
            rounded = {name: round(value, 4) for name, value in figures.items()}
            row = {"folder": str(folder), "system": system, **rounded, "version": version()}
            print(json.dumps(row | {"settings": settings}, default=str), flush=True)
    return 0
