"""SVG charts for the reports of `train`, `cluster` and `impact`."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from curator.report.figures import (
    ACCENT_COLOR,
    BACKGROUND_COLOR,
    DASHES,
    FOREGROUND_COLOR,
    MARKERS,
    MUTED_COLOR,
    SERIES_COLORS,
    svg_chart,
    truncate_label,
)

INTERVAL_MARGIN_HEIGHT = 0.95  # inches, for the axis and the legend
INTERVAL_ROW_HEIGHT = 0.16  # inches between models
INTERVAL_SERIES_HEIGHT = 0.13  # inches per series
SERIES_OFFSET = 0.24  # vertical distance between series, in rows
BAR_MARGIN_HEIGHT = 0.7  # inches, for the axis
BAR_HEIGHT = 0.19  # inches per bar
MIN_DENSE_POINT_COUNT = 100  # from here on markers are smaller and lighter

type Estimate = tuple[float | None, Sequence[float | None]]  # a value and its interval


@svg_chart("Each model's score with its interval, beside the baseline", 8.5)
def draw_intervals(
    axes: Axes,
    series: Mapping[str, Mapping[str, Estimate]],
    label: str,
    baseline: float | None,
    floor: float = -np.inf,
) -> None:
    """Draw each series' estimates with intervals, one row per name; clip them at `floor`."""
    names = list(next(iter(series.values())))
    row_height = INTERVAL_ROW_HEIGHT + INTERVAL_SERIES_HEIGHT * len(series)
    height = INTERVAL_MARGIN_HEIGHT + len(names) * row_height
    axes.figure.set_figheight(height)  # type: ignore[union-attr]
    for index, (title, estimates) in enumerate(series.items()):
        table = np.array([[value, *bounds] for value, bounds in estimates.values()], float)
        values, lows, highs = table.clip(min=floor).T
        y_positions = np.arange(len(names)) + (index - (len(series) - 1) / 2) * SERIES_OFFSET
        axes.hlines(y_positions, lows, highs, SERIES_COLORS[index], linewidth=1.4)
        axes.plot(
            values,
            y_positions,
            MARKERS[index],
            color=SERIES_COLORS[index],
            markersize=5.5,
            label=title,
        )
    if baseline is not None:
        axes.axvline(max(baseline, floor), color=MUTED_COLOR, linestyle="--", linewidth=1)
    axes.set_yticks(range(len(names)), names, color=FOREGROUND_COLOR)
    axes.tick_params(axis="y", length=0)
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=label)
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    _add_legend(axes)


@svg_chart("Bars, longest first")
def draw_bars(axes: Axes, values: pd.Series, label: str) -> None:
    axes.figure.set_figheight(BAR_MARGIN_HEIGHT + BAR_HEIGHT * max(len(values), 4))  # type: ignore[union-attr]
    axes.barh(range(len(values)), values, 0.68, color=ACCENT_COLOR, linewidth=0)
    axes.set_yticks(range(len(values)), map(truncate_label, values.index), color=FOREGROUND_COLOR)
    axes.tick_params(axis="y", length=0)
    axes.set(ylim=(len(values) - 0.4, -0.6), xlabel=label)
    axes.grid(axis="x")


@svg_chart("True against false positive rate")
def draw_roc_curves(axes: Axes, curves: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> None:
    """Draw one ROC curve per pair of positive-class mask and scores."""
    from sklearn.metrics import auc, roc_curve  # `reduce` draws charts without scikit-learn

    for (name, (is_positive, scores)), dashes in zip(curves.items(), cycle(DASHES)):
        false_positive_rate, true_positive_rate, _ = roc_curve(is_positive, scores)
        axes.plot(
            false_positive_rate,
            true_positive_rate,
            dashes,
            label=f"{truncate_label(name)}: {auc(false_positive_rate, true_positive_rate):.3f}",
        )
    axes.plot([0, 1], [0, 1], color=MUTED_COLOR, linewidth=0.6)
    axes.set(xlabel="false positive rate", ylabel="true positive rate")
    axes.legend(loc="lower right", title="area under the curve", alignment="left")


@svg_chart("Score against the number of training rows", 3.6, 2.7)
def draw_learning_curve(axes: Axes, points: pd.DataFrame, label: str, limits: np.ndarray) -> None:
    low, median, high = (
        points.groupby("fraction").quantile(quantile) for quantile in (0.25, 0.5, 0.75)
    )
    for index, part in enumerate(("held_out", "training")):
        style = MARKERS[index] + DASHES[index]
        axes.plot(median["rows"], median[part], style, label=f"{part.replace('_', '-')} rows")
        axes.fill_between(
            median["rows"], low[part], high[part], color=SERIES_COLORS[index], alpha=0.15, lw=0
        )
    axes.set(xscale="log", xlabel="training rows", ylabel=label, ylim=limits)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(axis="y")
    _add_legend(axes)


@svg_chart("Predicted against recorded values", 3.6, 3.2)
def draw_parity_plot(axes: Axes, actual: np.ndarray, predicted: np.ndarray) -> None:
    _draw_points(axes, actual, predicted)
    bounds = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
    axes.plot(bounds, bounds, color=MUTED_COLOR, linewidth=0.7)
    axes.set(xlabel="recorded", ylabel="predicted")
    axes.locator_params(nbins=5)


@svg_chart("The target against one feature", 4.8, 3.55)
def draw_scatter_plot(axes: Axes, feature: pd.Series, target: pd.Series) -> None:
    _draw_points(axes, feature, target)
    axes.set(xlabel=truncate_label(feature.name, 50), ylabel=truncate_label(target.name, 40))


@svg_chart("The class that a model gives to each pair of values, with the test rows", 3.6, 3.3)
def draw_decision_boundaries(
    axes: Axes,
    grid: tuple[np.ndarray, np.ndarray, np.ndarray],
    points: pd.DataFrame,
    labels: np.ndarray,
    classes: Sequence[str],
) -> None:
    x, y, predicted = grid
    for index, color in zip(range(len(classes)), cycle(SERIES_COLORS)):
        if (predicted == index).any():
            axes.contourf(x, y, predicted == index, [0.5, 1.5], colors=[color], alpha=0.17)
    _draw_class_points(axes, points.to_numpy(), labels, classes)
    axes.set(xlim=x[[0, -1]], ylim=y[[0, -1]])
    axes.set(xlabel=truncate_label(points.columns[0]), ylabel=truncate_label(points.columns[1]))


@svg_chart("A t-SNE map of the classes", 4.8, 4)
def draw_cluster_map(axes: Axes, points: np.ndarray, labels: np.ndarray) -> None:
    _draw_class_points(axes, points, labels, [str(index + 1) for index in range(labels.max() + 1)])
    axes.set_axis_off()


def _draw_points(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    size, alpha = (5, 0.8) if len(x) < MIN_DENSE_POINT_COUNT else (3.6, 0.55)
    axes.plot(x, y, "o", markersize=size, alpha=alpha, markeredgewidth=0)


def _draw_class_points(
    axes: Axes, points: np.ndarray, labels: np.ndarray, names: Sequence[str]
) -> None:
    for index, name in enumerate(names):
        cycle_index, color_index = divmod(index, len(SERIES_COLORS))
        style: dict[str, Any] = {
            "color": SERIES_COLORS[color_index],
            "mec": BACKGROUND_COLOR,
            "mew": 0.3,
            "ms": 4.4,
        }
        marker = MARKERS[(color_index + cycle_index) % len(MARKERS)]
        axes.plot(*points[labels == index].T, marker, label=truncate_label(name, 14), **style)
    if len(names) <= 2 * len(SERIES_COLORS):
        has_short_names = max(map(len, names)) < 4
        _add_legend(axes, column_count=len(SERIES_COLORS) if has_short_names else 3)


def _add_legend(axes: Axes, column_count: int = 4) -> None:
    spacing = {"handletextpad": 0.3, "columnspacing": 1, "borderaxespad": 0.2, "handlelength": 1.5}
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=column_count, **spacing)
