"""The speed benchmark's rows as tables, and as a plot of quality against speed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sightword.experiments.markdown import table

Row = dict[str, Any]
MEASURES = {"tag_f1": "Tag F1", "hit@10": "Hit@10", "cider": "CIDEr", "named": "Named"}


def peers_table(rows: Sequence[Row]) -> str:
    """Speeds are against the first two rows, the other systems."""
    cells = [
        [
            row["system"],
            f"{1000 * row['seconds'] / row['photos']:,.0f}",
            *(f"{peer['seconds'] / row['seconds']:.2f}x" for peer in rows[:2]),
            *(f"{row[x]:.{1 if x == 'cider' else 3}f}" if x in row else "" for x in MEASURES),
        ]
        for row in rows
    ]
    return table(["System", "ms a photo", "To SigLIP 2", "To SmolVLM", *MEASURES.values()], cells)


def features_table(rows: Sequence[Row]) -> str:
    """Seconds for the whole job, and peak megabytes."""
    lines = dict.fromkeys((x["feature"], x["interface"]) for x in rows)
    columns = sorted({(x["count"], x["size"]) for x in rows}, key=lambda x: (x[0], x[1] != "small"))
    cells = {
        (
            x["feature"],
            x["interface"],
            x["count"],
            x["size"],
        ): f"{x['seconds']:.{2 if x['seconds'] < 10 else 1}f} / {x['megabytes']:.0f}"
        for x in rows
    }
    body = [[*line, *(cells.get(line + column, "") for column in columns)] for line in lines]
    return table(["Feature", "Through", *(f"{n:,} {size}" for n, size in columns)], body)


def plot(rows: Sequence[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    measures = [x for x in MEASURES if any(x in row for row in rows)]
    figure = Figure((2.6 * len(measures), 3.7), layout="constrained")
    panels = figure.subplots(1, len(measures), sharex=True, squeeze=False)[0]
    marks = {}
    for axes, measure in zip(panels, measures, strict=True):
        for i, row in enumerate(rows):
            if measure in row:
                point = (row["photos"] / row["seconds"], row[measure])
                marks[i] = axes.scatter(*point, 60, f"C{i}", "s^oDoD"[i])
        axes.set(title=MEASURES[measure], xlabel="photos a second", xscale="log")
        axes.set_xticks([0.3, 1, 3, 10], ["0.3", "1", "3", "10"])
        axes.margins(0.15)
        axes.grid(alpha=0.3)
    names = [rows[i]["system"] for i in marks]
    figure.legend(marks.values(), names, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=100)
