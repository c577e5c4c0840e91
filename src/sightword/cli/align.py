"""Draw the regions that the captioner aligns with each tag."""

import argparse
from pathlib import Path
from typing import Any

import sightword
from sightword.cli import arguments, output, sources
from sightword.results import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_paths(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="for the drawings")
    add(
        "--tag",
        action="append",
        metavar="WORD",
        help="in place of a picture's own; may be repeated",
    )
    arguments.add_model(parser)


def run(call: argparse.Namespace) -> int:
    from sightword.drawings import drawing_name
    from sightword.inputs.many import each_picture, path_of

    model, failed = sightword.load(call.model), 0

    def job(image: Any, threads: int) -> Result:
        drawing = call.output / drawing_name(str(path_of(image)))
        model.alignment(model.see(image, threads), call.tag).save(drawing)
        return Result(str(drawing))

    with arguments.checked(call):
        for result in each_picture(sources.pictures(call)[0], job):
            failed |= output.report_failures([result])
            if not result.error:
                print(result.path)
    return failed
