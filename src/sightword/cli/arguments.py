"""Arguments that several subcommands share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from sightword.results import BEAM, TOP_K, Device, Search, TagSource
from sightword.settings import Checked, Settings


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, metavar="FOLDER", help="a folder that training wrote")


def add_speed(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--fast", action="store_true", help="about 1.6 times the speed, for a little quality")
    add("--device", choices=get_args(Device), default="cpu", help="for the encoder (%(default)s)")


def add_top_k(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--top-k", type=int, default=TOP_K, metavar="N", help="at most N tags (%(default)s)"
    )


def add_tag_choices(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--all-nouns", action="store_true", help="the paper's labels: single nouns, filler kept")
    add("--source", choices=get_args(TagSource), help="tags from one part alone, or from both")


def add_search(parser: argparse.ArgumentParser) -> None:
    add, meaning = parser.add_argument, "for the caption; constrained works in the best tags"
    add("--search", choices=get_args(Search), default="beam", help=f"{meaning} (%(default)s)")
    add("--beam", type=int, default=BEAM, metavar="N", help="the beam's width (%(default)s)")


def add_detector(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--features", metavar="FILE", help="a detector's regions, in place of the photos")
    add("--detections", metavar="FILE", help="a detector's labels, in place of predicted tags")


def add_training(
    parser: argparse.ArgumentParser,
    settings: type[Checked] = Settings,
    forms: str = "COCO JSON, Parquet, WebDataset, CSV, JSON lines, or a folder with captions",
) -> None:
    add = parser.add_argument
    add("data", nargs="+", type=Path, metavar="DATA", help=forms)
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="for what is trained")
    add("--images", type=Path, metavar="FOLDER", help="where the photos that DATA names are")
    add("--config", type=Path, metavar="FILE", help="settings in TOML; the options below win")
    for setting in fields(settings):
        kind = type(setting.default)
        how: dict[str, Any] = {"type": kind, "metavar": {int: "N", float: "X"}.get(kind, "NAME")}
        if setting.metadata["among"]:
            how = {"choices": setting.metadata["among"]}
        add(
            f"--{setting.name.replace('_', '-')}",
            help=f"{setting.metadata['meaning']} ({setting.default!r})".replace("%", "%%"),
            **({"action": argparse.BooleanOptionalAction} if kind is bool else how),
        )


def training_options(
    call: argparse.Namespace, settings: type[Checked] = Settings
) -> dict[str, Any]:
    changes = {x.name: value for x in fields(settings) if (value := vars(call)[x.name]) is not None}
    with checked(call):
        settings().changed(call.config, **changes)
    return {"images": call.images, "config": call.config, **changes}


@contextmanager
def checked(call: argparse.Namespace) -> Iterator[None]:
    """An option out of range is a wrong call."""
    try:
        yield
    except ValueError as error:
        call.parser.error(str(error))
