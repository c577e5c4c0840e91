"""Keywords as paths such as "Places|Iceland", whichever field they come from."""

from collections.abc import Callable, Iterable, Sequence

from lxml import etree

from sightword.sidecars import fields
from sightword.sidecars.document import Element, detach, parse
from sightword.sidecars.fields import Field, Refusal, Values
from sightword.sidecars.wording import normal

ROOT = "Sightword"
_SWAP = str.maketrans("/|", "|/")


def spelled(path: str, field: Field) -> str:
    """A path for a field, or back. Where slashes join levels, Immich spells "AC/DC" with a bar."""
    return path.translate(_SWAP) if field in (fields.TAGS_LIST, *fields.MICROSOFT) else path


def leaf(path: str) -> str:
    return path.rpartition("|")[2]


def paths(values: Values) -> list[str]:
    lists = (fields.HIERARCHY, fields.TAGS_LIST, *fields.MICROSOFT, fields.MEDIAPRO)
    found = [spelled(item.text, field) for field in lists for item in values.get(field, ())]
    for item in values.get(fields.CATEGORIES, ()):
        nodes = _tree(item.text).iter("Category")
        found += [_path(node) for node in nodes if node.get("Assigned") == "1"]
    return found


def union(sources: Sequence[Values]) -> list[str]:
    """A flat keyword that is a level of some path is that path again, not another keyword."""
    found = [path for values in sources for path in paths(values)]
    levels = {normal(level) for path in found for level in path.split("|")}
    flat = [item.text for values in sources for item in values.get(fields.SUBJECT, ())]
    return fresh(found + [text for text in flat if normal(text) not in levels])


def fresh(texts: Iterable[str], present: Iterable[str] = ()) -> list[str]:
    """Those that are not blank and not `present`, each once."""
    seen, first = {"", *map(normal, present)}, dict[str, str]()
    for text in texts:
        first.setdefault(normal(text), text.strip())
    return [text for key, text in first.items() if key not in seen]


def pruned(categories: str, unwanted: Callable[[str], bool]) -> str:
    """ACDSee's tree, which digiKam also writes, less some paths. Blank if nothing is left."""
    tree = _tree(categories)
    nodes = [x for x in tree.iter("Category") if not len(x) and unwanted(_path(x))]
    if not nodes:
        return categories
    for node in nodes:
        parent = node.getparent()
        detach(node)
        if parent is not None and not len(parent) and parent.get("Assigned") == "0":
            detach(parent)
    return etree.tostring(tree, encoding="unicode") if len(tree) else ""


def _tree(categories: str) -> Element:
    try:
        return parse(categories.encode())
    except Refusal:  # no program can read keywords from it either
        return etree.Element("Categories")


def _path(node: Element) -> str:
    levels = [node, *node.iterancestors("Category")]
    return "|".join(level.text or "" for level in reversed(levels))
