"""Data flows one way. Imports are read from the source, those inside functions included."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import sightword

SOURCE = Path(sightword.__file__).parent
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts): path for path in SOURCE.rglob("*.py")
}
WORKSHOP = {"training", "evaluation", "experiments", "datasets"}
DOORS = {"__init__", "cli.evaluate", "cli.labels"}  # they exist to call those
# Where a package reaches up into one that is built on it.
UPWARD = {
    ("results", "vivo.mentions"),  # options check their own words
    ("results", "words.lists"),
    ("results", "outputs.picture"),  # a result draws itself
    ("encoder.patches", "inputs.images"),  # another encoder resizes a picture its own way
}


def imported(path):
    """Sightword's modules, by their names within it."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = [f"{node.module}.{x.name}" for x in node.names]
        else:
            names = [x.name for x in node.names] if isinstance(node, ast.Import) else []
        for top, *parts in (name.split(".") for name in names):
            if top == "sightword":
                starts = (parts[:n] for n in range(len(parts), -1, -1))
                places = (".".join(x + end) for x in starts for end in ([], ["__init__"]))
                yield next(x for x in places if x in MODULES)


@pytest.fixture(scope="module")
def imports():
    return {(name, other) for name, path in MODULES.items() for other in imported(path)}


def test_only_the_doors_lead_to_training_and_evaluation(imports):
    inside = {name for name in MODULES if name.split(".")[0] in WORKSHOP}
    assert {name for name, other in imports if other in inside} - inside == DOORS


def test_no_folders_or_files_depend_on_each_other(imports):
    """An import joins two neighbours in the deepest folder that holds both of its ends."""
    graph = TopologicalSorter()
    for pair in imports - UPWARD:
        ours, theirs = (name.split(".") for name in pair)
        depth = next(n for n in range(1, len(ours) + 1) if ours[:n] != theirs[:n])
        graph.add(".".join(ours[:depth]), ".".join(theirs[:depth]))
    graph.prepare()  # raises an error that names the cycle
