"""Train the locator, which scores and finds any label. Run it again to resume."""

import argparse

import sightword
from sightword.cli import arguments
from sightword.settings import LocatorSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_training(parser, LocatorSettings, "the recipe's data folder")


def run(call: argparse.Namespace) -> int:
    options = arguments.training_options(call, LocatorSettings)
    sightword.train_locator(call.data, call.output, **options)
    return 0
