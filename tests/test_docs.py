"""The manual against the code: its links, names, signatures and commands."""

import argparse
import ast
import inspect
import re
from dataclasses import fields
from importlib import import_module
from pathlib import Path

import pytest

import sightword
from sightword.cli.main import COMMANDS
from sightword.pipeline import Model
from sightword.results import Options

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"^```\w*\n(.*?)^```$", re.DOTALL | re.MULTILINE)
SPAN = re.compile(r"`([^`]+)`")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them."""
    titles = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def defined(body):
    """Functions, classes and constants, and each class's own as `Class.name`."""
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        if isinstance(node, ast.ClassDef):
            yield from (f"{node.name}.{name}" for name in defined(node.body))
        if isinstance(node, ast.Assign | ast.AnnAssign):
            yield from map(ast.unparse, getattr(node, "targets", None) or [node.target])


def commands(page):
    """Each subcommand that the page's code calls, with the options that it passes."""
    blocks = "".join(BLOCK.findall(page.read_text("utf-8"))).replace("\\\n", " ")
    spans = (span.replace("\n", " ") for span in SPAN.findall(prose(page)))
    for line in [*blocks.splitlines(), *spans]:
        for name, rest in re.findall(r"(?<!from )\bsightword ([a-z][a-z-]*)([^|&;#]*)", line):
            yield name, re.findall(r"(?<![^ \[])--?[a-z][a-z-]*", rest)


def options_of(command):
    parser = argparse.ArgumentParser()
    import_module(f"sightword.cli.{command.replace('-', '_')}").add_arguments(parser)
    return {"--help", *parser._option_string_actions}


def spelled(value):
    return repr(value).replace("'", '"')


def call(name, function):
    """Its signature, without `self` or types."""
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    parameters = (
        stars.get(x.kind, "") + x.name + ("" if x.default is x.empty else f"={spelled(x.default)}")
        for x in inspect.signature(function).parameters.values()
        if x.name != "self"
    )
    return f"{name}({', '.join(parameters)})"


@each_page
def test_links_lead_somewhere(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?://)([^)\s]+)\)", prose(page))
    assert [link for link in links if not resolves(link)] == []


@each_page
def test_commands_have_the_options_that_they_are_given(page):
    called = list(commands(page))
    assert [name for name, _ in called if name not in COMMANDS] == []
    assert [(name, x) for name, given in called for x in given if x not in options_of(name)] == []


def test_every_command_is_shown():
    assert {name for page in PAGES for name, _ in commands(page)} == set(COMMANDS)


def test_the_papers_name_code_that_exists():
    cited = re.findall(r"\]\(([^)]+\.py)\)((?:[:,] `[^`]+`)*)", prose(DOCS / "papers.md"))
    assert cited
    for path, names in cited:
        assert names, f"nothing is named beside {path}"
        there = set(defined(ast.parse((DOCS / path).read_bytes()).body))
        assert set(SPAN.findall(names)) - there == set(), path


def test_the_reference_has_every_public_name_and_signature():
    public = {name: getattr(sightword, name) for name in sightword.__all__}
    public |= {f"model.{name}": x for name, x in vars(Model).items() if not name.startswith("_")}
    wanted = {name if inspect.isclass(x) else call(name, x) for name, x in public.items()}
    assert wanted - set(SPAN.findall(prose(DOCS / "python.md"))) == set()


def test_the_reference_has_every_option_and_its_default():
    rows = (f"| `{x.name}` | `{spelled(x.default)}` |" for x in fields(Options))
    assert [row for row in rows if row not in prose(DOCS / "python.md")] == []
