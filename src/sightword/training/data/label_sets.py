"""Words that public label sets use for things in pictures."""

import csv
import json
import re
from collections.abc import Iterable
from pathlib import Path

# Every name in these sets was given boxes by people, so it names something visible.
BOXED = frozenset({"lvis", "objects365", "openimages-boxable"})


def label_sets(folder: Path) -> dict[str, set[str]]:
    def lines(name: str) -> list[str]:
        return (folder / name).read_text("utf-8").splitlines()

    def last_column(name: str) -> list[str]:
        return [row[-1] for row in csv.reader(lines(name)) if row[0] != "LabelName"]

    lvis = json.loads((folder / "lvis_v1_train_cat_info.json").read_bytes())
    synsets = [line.split("\t")[1] for line in lines("imagenet21k_synset_to_lemma.txt")]
    return {
        "lvis": _names(entry["name"] for entry in lvis),
        "objects365": _names(last_column("Objects365_names_fix.csv")),
        "openimages-boxable": _names(last_column("oidv7-class-descriptions-boxable.csv")),
        "openimages": _names(last_column("oidv6-class-descriptions.csv")),
        "ram": _names(lines("ram_tag_list.txt")),
        "visual-genome": _names(lines("vg_objects_vocab.txt")),
        "imagenet": _names(synsets),
        "imagenet-first-name": _names(names.split(",")[0] for names in synsets),
    }


def plain_name(name: str) -> str:
    """Lower case, without the notes that sets add: "Bat (Animal)" and "Human eye"."""
    name = re.sub(r"\(.*?\)", "", name.replace("_", " ").lower())
    return " ".join(name.split()).removeprefix("human ")


def _names(entries: Iterable[str]) -> set[str]:
    names = (plain_name(name) for entry in entries for name in re.split("[,/]", entry))
    return {name for name in names if re.fullmatch(r"[a-z]{2,}([ -][a-z]+){0,2}", name)}
