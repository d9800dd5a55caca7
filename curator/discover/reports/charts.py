"""SVG charts for the pages of `replay`, `reduce` and `screen`."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from curator.report.figures import (
    ACCENT_COLOR,
    FOREGROUND_COLOR,
    MARKERS,
    MUTED_COLOR,
    SERIES_COLORS,
    svg_chart,
    truncate_label,
)

type Tile = tuple[int, int, int]  # x interval, y interval and class label

SEARCH_STYLES = {
    "search": ("this search", ACCENT_COLOR, "-"),
    "random": ("random search", MUTED_COLOR, "--"),
}
SHADING: dict[str, Any] = {"alpha": 0.16, "linewidth": 0}
RING: dict[str, Any] = {"fillstyle": "none", "markersize": 8, "mew": 0.8}
THIN_LINE_WIDTH = 0.7  # points
LEGEND_SPACING = {"borderaxespad": 0.2, "columnspacing": 1.2, "handletextpad": 0.4}
AXIS_MARGIN = 0.04  # fraction of the range of a linear axis
LOG_AXIS_MARGIN = 1.3  # factor at each end of a logarithmic axis
MIN_LOG_AXIS_RATIO = 100  # maximum over minimum, from which an axis is logarithmic
MIN_SKEW_RATIO = 8  # maximum over median, from which an axis ends near the outer cuts


@svg_chart("The share of searches that have found the best row, against experiments")
def draw_success_rate(axes: Axes, curve: pd.DataFrame) -> None:
    for name, (label, color, style) in SEARCH_STYLES.items():
        axes.plot(curve["experiments"], curve[f"{name}_found"], style, color=color, label=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(ylabel="searches that have found it", ylim=(0, 1.02))
    _format_experiment_axis(axes)


@svg_chart("The best value so far, against experiments")
def draw_best_value(axes: Axes, curve: pd.DataFrame, target: str) -> None:
    steps = curve["experiments"]
    for name, (label, color, style) in SEARCH_STYLES.items():
        axes.plot(steps, curve[name], style, color=color, label=label)
        axes.fill_between(
            steps, curve[f"{name}_low"], curve[f"{name}_high"], color=color, **SHADING
        )
    axes.set_ylabel(truncate_label(target, 40))
    _format_experiment_axis(axes)


def _format_experiment_axis(axes: Axes) -> None:
    axes.set(xlabel="experiments", xlim=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")
    _add_legend(axes)


def _add_legend(axes: Axes, column_count: int = 3) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=column_count, **LEGEND_SPACING)


def compute_axis_limits(values: pd.Series, cuts: Sequence[float]) -> tuple[float, float]:
    """Return the range of `values` with a margin; if skewed, at most a decade past `cuts`."""
    low, high = values.min(), values.max()
    if cuts and _is_logarithmic(low, high) and high > MIN_SKEW_RATIO * values.median():
        return max(low, cuts[0] / 10) / LOG_AXIS_MARGIN, min(high, cuts[-1] * 10) * LOG_AXIS_MARGIN
    margin = AXIS_MARGIN * (high - low)
    return (0 if 0 < low - margin < margin else low - margin), high + margin


def _is_logarithmic(low: float, high: float) -> bool:
    return 0 < MIN_LOG_AXIS_RATIO * low < high


@svg_chart("Rows by class, in the boxes that the cuts make", 4.8, 3.9)
def draw_boxes(
    axes: Axes,
    points: pd.DataFrame,
    labels: np.ndarray,
    class_names: Sequence[str],
    edges: Sequence[Sequence[float]],
    tiles: Sequence[Tile],
) -> None:
    """Plot `points` over shaded `tiles`; `edges` has each axis's limits with its cuts between."""
    x_edges, y_edges = edges
    for x, y, label in tiles:
        color = SERIES_COLORS[label % len(SERIES_COLORS)]
        axes.fill_between(x_edges[x : x + 2], y_edges[y], y_edges[y + 1], color=color, **SHADING)
    styles = zip(map(truncate_label, class_names), cycle(SERIES_COLORS), cycle(MARKERS))
    for label, (name, color, marker) in enumerate(styles):
        coordinates = points[labels == label].to_numpy().T
        axes.plot(*coordinates, marker, color=color, markeredgewidth=0, alpha=0.85, label=name)
    axes.vlines(x_edges[1:-1], y_edges[0], y_edges[-1], FOREGROUND_COLOR, linewidth=THIN_LINE_WIDTH)
    axes.hlines(y_edges[1:-1], x_edges[0], x_edges[-1], FOREGROUND_COLOR, linewidth=THIN_LINE_WIDTH)
    for axis, (low, *_, high), name in zip("xy", edges, points.columns, strict=True):
        if _is_logarithmic(low, high):
            axes.set(**{f"{axis}scale": "log"})
            getattr(axes, f"{axis}axis").set_major_formatter("{x:g}")
        axes.set(**{f"{axis}lim": (low, high), f"{axis}label": truncate_label(name, 40)})
    if not points.columns[1]:
        axes.set_yticks([])
    _add_legend(axes, 2 if len(class_names) == 4 else 3)


@svg_chart("Error against the number of latent variables", 3.6, 3.2)
def draw_latent_errors(
    axes: Axes, rmsecv: np.ndarray, rmsec: np.ndarray, latent_count: int
) -> None:
    for errors, style, label in ((rmsecv, "o-", "RMSECV"), (rmsec, "^--", "RMSEC")):
        axes.plot(range(1, len(errors) + 1), errors, style, label=label)
    axes.axvline(latent_count, color=MUTED_COLOR, linewidth=THIN_LINE_WIDTH)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="latent variables", ylabel="in standard deviations", ylim=0)
    axes.grid(axis="y")
    _add_legend(axes)


@svg_chart("The candidates' predictions, with the Pareto front and the known compounds", 8, 4.2)
def draw_pareto_front(axes: Axes, ranked: pd.DataFrame, measured: pd.DataFrame) -> None:
    """Plot predicted and measured values of the two targets that are the columns of `measured`."""
    x_name, y_name = measured.columns
    predicted = ranked[[f"predicted_{x_name}", f"predicted_{y_name}"]].to_numpy()
    axes.plot(*measured.to_numpy().T, "x", color=MUTED_COLOR, ms=3, alpha=0.6, label="known")
    is_outside = ranked["extrapolation"]
    for mask, marker, label in (
        (~is_outside, "o", "candidate"),
        (is_outside, "^", "extrapolation"),
    ):
        axes.plot(*predicted[mask].T, marker, markeredgewidth=0, alpha=0.7, label=label)
    axes.plot(
        *predicted[ranked["pareto"]].T, "o", color=FOREGROUND_COLOR, label="Pareto front", **RING
    )
    axes.set(xlabel=truncate_label(x_name, 60), ylabel=truncate_label(y_name, 40))
    _add_legend(axes, 4)
