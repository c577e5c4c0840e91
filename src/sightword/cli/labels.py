"""Sample and rank the decoder's own labels as NXTP does, or rank another system's."""

import argparse
from pathlib import Path
from typing import Any, get_args

import sightword
from sightword.cli import arguments, output, sources
from sightword.results import LabelOptions, Ranking, Result, Sampling


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources.add_paths(parser)
    output.add_output(parser)
    arguments.add_top_k(parser)
    arguments.add_model(parser)
    add, usual = parser.add_argument, LabelOptions()
    add("--sampling", choices=get_args(Sampling), default=usual.sampling, help="(%(default)s)")
    add("--rank", choices=get_args(Ranking), default=usual.rank, help="(%(default)s)")
    add(
        "--penalty",
        type=float,
        default=usual.penalty,
        metavar="X",
        help="on repeated tokens, in greedy and beam search (%(default)s)",
    )
    add("--given", type=Path, metavar="FILE", help="rank these labels, or these sentences' nouns")
    add("--attention", type=Path, metavar="FOLDER", help="draw each picture's attention maps here")


def run(call: argparse.Namespace) -> int:
    from sightword.datasets.predictions import Matcher, read_predictions
    from sightword.drawings import drawing_name
    from sightword.inputs.many import each_picture, path_of

    with arguments.checked(call):
        options = LabelOptions(call.top_k, call.sampling, call.rank, call.penalty)
    output.check_output(call)
    if call.given and call.output and call.output.resolve() == call.given.resolve():
        call.parser.error(f"{call.output} holds the labels to rank: choose another name")
    find = Matcher(read_predictions(call.given)) if call.given else None
    (pictures, total), model = sources.pictures(call), sightword.load(call.model)

    def job(image: Any, threads: int) -> Result:
        path = str(path_of(image))
        given = find(path) if find else None
        if find and not given:
            return Result(path, error=f"{call.given} has no one entry for this picture")
        sight = model.see(image, threads)
        result = model.labels(sight, given.labels if given else None, **vars(options))
        if call.attention:
            maps = model.attention(sight, [tag.label for tag in result.tags])
            maps.save(call.attention / drawing_name(path))
        return result

    return output.write_results(each_picture(pictures, job), total, call)
