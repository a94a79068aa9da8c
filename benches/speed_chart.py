"""The chart of `peers.py`."""

from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure


@dataclass
class Cell:
    """One rule on one shape. The ratios are the rival's time over byzopt's."""

    shape: str
    rule: str
    seconds: float
    library: str | None
    over_library: float | None
    over_numpy: float | None


def draw(cells: list[Cell], path: Path) -> None:
    """One panel for each of the first three shapes."""
    shapes = list(dict.fromkeys(cell.shape for cell in cells))[:3]
    figure = Figure(figsize=(3.2 * len(shapes) + 0.8, 3.4), layout="constrained")
    panels = figure.subplots(1, len(shapes), sharex=True, sharey=True, squeeze=False)[0]
    for panel, shape in zip(panels, shapes, strict=True):
        own = [cell for cell in cells if cell.shape == shape]
        series: list[tuple[float, str, str, list[float | None]]] = [
            (-0.2, "#0072b2", "the fastest of ByzFL and Flower", [c.over_library for c in own]),
            (0.2, "#e69f00", "plain NumPy without checks", [c.over_numpy for c in own]),
        ]
        for offset, colour, name, ratios in series:
            known = {k + offset: ratio for k, ratio in enumerate(ratios) if ratio}
            widths = [ratio - 1 for ratio in known.values()]
            bars = panel.barh(list(known), widths, 0.4, left=1, color=colour, label=name)
            labels = [f"{ratio:.{int(ratio < 10)}f}×" for ratio in known.values()]
            panel.bar_label(bars, labels, padding=2, fontsize=8)
        panel.set_yticks(range(len(own)), [cell.rule for cell in own])
        panel.set_title(f"n, f, d = {shape}", fontsize=10)
        panel.set_xscale("log")
        panel.set_xticks([1, 10, 100], ["1", "10", "100"])
        panel.set_xlim(0.3, 400)
        panel.axvline(1, color="black", linewidth=0.8)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.suptitle("How many times faster byzopt is")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "byzopt"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
