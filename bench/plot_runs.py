"""Draws the seconds of whole CP2K runs, from a table such as docs/cp2k-runs.csv."""

import argparse
import csv
import math
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

# The column, its label and its color. Those of the peer and of ours are the ones in plot.py.
SERIES = [
    ("peer_s", "DBCSR's CUDA backend", "tab:orange"),
    ("ours_first_run_s", "libdbcsr_acc, first run", "#8fbbd9"),
    ("ours_s", "libdbcsr_acc", "tab:blue"),
]
INK = "#797f87"  # it has a contrast of 4 or more with both white and black
Run = tuple[str, list[float]]


def read(path: Path) -> list[Run]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = csv.DictReader(file, restval="", skipinitialspace=True)
        columns = ["input", *(column for column, _, _ in SERIES)]
        if not set(columns) <= set(rows.fieldnames or []):
            raise ValueError(f"the first line must name the columns {','.join(columns)}")
        runs = [(row["input"], [float(row[column]) for column in columns[1:]]) for row in rows]
    if not runs or not all(0 < value < math.inf for _, seconds in runs for value in seconds):
        raise ValueError("there must be a run, and all seconds must be positive")
    return runs


def draw(runs: list[Run]) -> Figure:
    figure = Figure(figsize=(7, 0.7 + 0.75 * len(runs)), layout="constrained")
    axes = figure.subplots()
    height = 1 / (len(SERIES) + 1)
    for number, (_, label, color) in enumerate(SERIES):
        places = [place + (number - 1) * height for place in range(len(runs))]
        bars = axes.barh(places, [seconds[number] for _, seconds in runs], height, color=color, label=label)
        axes.bar_label(bars, fmt="%.1f s", padding=3, color=INK)
    axes.set_yticks(range(len(runs)), [name for name, _ in runs])
    axes.set_xticks([])
    axes.set_xlabel("seconds for a whole CP2K run (less is better)", color=INK)
    axes.tick_params(length=0, labelcolor=INK)
    axes.set_ylabel(" ")  # room for a viewer's wider font
    axes.margins(x=0.1)
    axes.invert_yaxis()
    axes.set_frame_on(False)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=len(SERIES), frameon=False, labelcolor=INK)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    try:
        runs = read(options.table)
    except (OSError, ValueError) as error:
        parser.error(f"{options.table}: {error}")
    # The salt and the missing date make the same table give the same file.
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "runs"})
    draw(runs).savefig(options.picture, transparent=True, metadata={"Date": None})


if __name__ == "__main__":
    main()
