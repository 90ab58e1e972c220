"""What all figures share."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
GREY = "#777777"


def axes(ax: "Axes | None", size: tuple[float, float] = (6, 4)) -> "Axes":
    """The axes given, or those of a new pyplot figure, without a box around them."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def literal(text: object) -> str:
    """A user's text, safe from matplotlib's reading of dollar signs as mathematics."""
    return str(text).replace("$", r"\$")
