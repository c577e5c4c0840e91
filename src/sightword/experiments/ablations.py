"""VIVO's experiments as Markdown tables, from small captioners."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sightword.errors import DataError
from sightword.evaluation.objects import NOVEL, ObjectFinder
from sightword.evaluation.suite import Suite
from sightword.experiments.markdown import table
from sightword.experiments.seen import see_all
from sightword.results import File, Options, Search
from sightword.runtime.parallel import ordered_map
from sightword.settings import CaptionerSettings
from sightword.training.train import selects_recipe
from sightword.training.vivo.corpus import Corpus
from sightword.training.vivo.train import train_stages
from sightword.training.vivo.user import user_corpus
from sightword.vivo.captioner import Captioner
from sightword.vivo.pieces import words

FEW_TAGS = 80
SCST_EPOCHS = 0.25  # unless the settings say more

PAPER = {"pointer": False, "matches": False, "swap": 0.0}
PLAIN = {"pretraining_epochs": 0.0}
# Each run's changes to the settings. The last two keep every caption.
RUNS: Mapping[str, Mapping[str, Any]] = {
    "plain": PAPER | PLAIN,
    "vivo": PAPER,
    "few-tags": PAPER | {"tag_set": FEW_TAGS},
    "one-piece": PAPER | {"masking": "one"},
    "no-matching": PAPER | {"masking": "fixed"},
    "ours-plain": PLAIN,
    "ours": {},
    "all-captions-plain": PAPER | PLAIN,
    "all-captions": PAPER,
}
# By title and row: a run, whether it has had SCST, and how it searches.
TABLES: Mapping[str, Mapping[str, tuple[str, bool, Search]]] = {
    "Eight objects held out": {
        "no pre-training": ("plain", False, "greedy"),
        "VIVO": ("vivo", False, "greedy"),
        "VIVO + CBS": ("vivo", False, "constrained"),
        "VIVO + SCST": ("vivo", True, "greedy"),
        "VIVO + SCST + CBS": ("vivo", True, "constrained"),
        "with our additions, no pre-training": ("ours-plain", False, "greedy"),
        "with our additions": ("ours", False, "greedy"),
    },
    "All captions (Table 4)": {
        "no pre-training": ("all-captions-plain", False, "greedy"),
        "VIVO": ("all-captions", False, "greedy"),
    },
    "Tag set (Table 5)": {
        "none": ("plain", False, "greedy"),
        f"the commonest {FEW_TAGS}": ("few-tags", False, "greedy"),
        "all": ("vivo", False, "greedy"),
    },
    "Loss (Table 6)": {
        "one masked piece": ("one-piece", False, "greedy"),
        "no matching": ("no-matching", False, "greedy"),
        "Hungarian matching": ("vivo", False, "greedy"),
    },
}
COLUMNS = {"BLEU-4": ("bleu_4", 1), "CIDEr": ("cider", 1), "Novel F1": ("novel_f1", 100)}


def ablations(
    data: Sequence[File],
    photos: File,
    output: File,
    images: File | None = None,
    config: File | None = None,
    **changes: Any,
) -> str:
    """Trains on `data` into `output`. `photos` holds images/, captions.json and instances.json."""
    settings = CaptionerSettings().changed(Path(config) if config else None, **changes)
    suite = Suite.read(Path(photos), novel=NOVEL)
    if selects_recipe(data) or not suite.captions.references:
        raise DataError("the ablations need data files, and photos with a captions.json")
    paths = suite.photos()
    whole = user_corpus([Path(x) for x in data], Path(images) if images else None, None)
    held, seen = without_novel_captions(whole), see_all(list(paths.values()))

    def scores(folder: Path, search: Search) -> dict[str, float]:
        captioner = Captioner(folder / "captioner", whole.vocabulary)
        options = Options(search=search)
        captions = ordered_map(lambda x: captioner(*x, options), seen)
        return suite.captions(dict(zip(paths, captions, strict=True)))

    figures: dict[tuple[str, bool, Search], dict[str, float]] = {}
    for run, scst, search in sorted({x for rows in TABLES.values() for x in rows.values()}):
        folder = Path(output, f"{run}-scst" if scst else run)
        if scst and not folder.exists():  # the earlier stages are the same
            shutil.copytree(Path(output, run, "runs"), folder / "runs")
        epochs = (settings.scst_epochs or SCST_EPOCHS) if scst else 0.0
        if not any(done[:2] == (run, scst) for done in figures):
            corpus = whole if run.startswith("all-captions") else held
            train_stages(corpus, settings.changed(**RUNS[run], scst_epochs=epochs), folder)
        figures[run, scst, search] = scores(folder, search)

    def cells(row: tuple[str, bool, Search]) -> list[str]:
        return [f"{scale * figures[row][name]:.1f}" for name, scale in COLUMNS.values()]

    return "\n\n".join(
        table([title, *COLUMNS], [[name, *cells(row)] for name, row in rows.items()])
        for title, rows in TABLES.items()
    )


def without_novel_captions(corpus: Corpus) -> Corpus:
    """Less every caption that names one of the eight objects, even in a compound. Tags stay."""
    find = ObjectFinder(NOVEL, corpus.vocabulary)

    def is_familiar(caption: list[str]) -> bool:
        said = words(" ".join(caption).split(), {})
        return not any(map(find, (" ".join(said), *said)))

    rows = [replace(x, captions=list(filter(is_familiar, x.captions))) for x in corpus.rows]
    return replace(corpus, rows=rows, held_out=[])
