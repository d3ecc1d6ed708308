"""Learning curves on matplotlib. Nothing here touches pyplot, so it needs no display and keeps no global state."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path

from hamlang.errors import HamError
from hamrun.analysis.curves import AXES, Band
from runtime.domains.foreign import needing_extra

with needing_extra("plot", "matplotlib"):
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import StrMethodFormatter

# Okabe and Ito's colours, which readers who are colour-blind can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
DASHES = ("-", "--", ":", "-.")


class CurveFigure(Figure):
    """A figure that a notebook shows even when pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()


def draw(panels: Sequence[tuple[str, Sequence[Band]]], axis: str, y_label: str = "mean return") -> CurveFigure:
    """One plot for each title and its bands. A label keeps its colour from one to the next."""
    labels = list(dict.fromkeys(band.label for _, bands in panels for band in bands))
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    with rc_context({"text.parse_math": False}):  # a name such as $x$ stays as it is
        figure = CurveFigure((7.2, 4.4) if columns == 1 else (10, 3.4 * rows), dpi=110, layout="constrained")
        for number, (title, bands) in enumerate(panels, 1):
            axes, lines = figure.add_subplot(rows, columns, number), []
            for band in bands:
                dash, colour = divmod(labels.index(band.label), len(COLOURS))
                marker = "o" if len(band.x) == 1 else ""
                lines += axes.plot(band.x, band.mean, c=COLOURS[colour], ls=DASHES[dash % len(DASHES)], marker=marker)
                axes.fill_between(band.x, band.low, band.high, color=COLOURS[colour], alpha=0.18, linewidth=0)
            axes.set(title=title, xlabel=AXES[axis], ylabel=y_label)
            axes.set_xlim(left=0)
            axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.12g}"))
            axes.locator_params("x", nbins=7)
            axes.spines[["top", "right"]].set_visible(False)
            axes.grid(alpha=0.25)
            axes.legend(lines, [band.label for band in bands], fontsize="small", framealpha=0.7, edgecolor="none")
    return figure


def save(figure: Figure, path: Path) -> None:
    formats = figure.canvas.get_supported_filetypes()
    if path.suffix.lower().removeprefix(".") not in formats:
        raise HamError(f"{path}: the ending says what kind of picture to write; use .png, .svg or .pdf")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
