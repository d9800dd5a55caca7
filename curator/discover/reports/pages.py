"""HTML pages of `replay`, `reduce` and `screen`."""

from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from curator.discover.reports import charts, summaries
from curator.discover.rough_sets.boxes import Boxes
from curator.discover.rough_sets.reduct import format_interval
from curator.discover.screening.calibration import Calibration
from curator.learn.reports.charts import draw_parity_plot
from curator.learn.selection.splits import subsample_rows
from curator.report.page import render_page

MAX_CHART_POINTS = 800  # bounds the size of the page
MAX_SLICES = 6  # charts of boxes
TOP_ROW_COUNT = 15  # candidates in the ranking table
MAX_EXTRAPOLATED_FRACTION = 0.5  # of that table; above it, a table without extrapolations follows


def render_replay_page(table_name: str, metrics: dict[str, Any], curve: pd.DataFrame) -> str:
    return render_page(
        "replay.html",
        metrics=metrics,
        name=table_name,
        success_chart=charts.draw_success_rate(curve),
        best_value_chart=charts.draw_best_value(curve, metrics["target"]),
    )


def render_reduction_page(
    table_name: str, reduct: dict[str, Any], values: pd.DataFrame, labels: np.ndarray, boxes: Boxes
) -> str:
    slices = _draw_slices(reduct, values, labels, boxes) if reduct["descriptors"] else {}
    return render_page(
        "reduction.html", reduct=reduct, name=table_name, summaries=summaries, slices=slices
    )


def _draw_slices(
    reduct: dict[str, Any], values: pd.DataFrame, labels: np.ndarray, boxes: Boxes
) -> dict[str, Markup]:
    """Plot the two leading descriptors, once per most populated interval of the others."""
    cuts = {name: entry["cuts"] for name, entry in reduct["descriptors"].items()}
    plotted, sliced = list(cuts)[:2], list(cuts)[2:]
    intervals = pd.DataFrame(boxes.intervals, columns=values.columns).assign(**{"": 0})
    points = values[plotted].reset_index(drop=True)
    if len(plotted) == 1:
        points[""] = np.random.default_rng(0).random(len(points))  # vertical jitter
    edges = []
    for name in points.columns:
        low, high = charts.compute_axis_limits(points[name], cuts.get(name, ()))
        points[name] = points[name].clip(low, high)
        edges.append([low, *cuts.get(name, ()), high])
    slices, slice_by_box = np.unique(intervals[[*sliced, ""]], axis=0, return_inverse=True)
    largest = np.argsort(-np.bincount(slice_by_box, boxes.sizes), kind="stable")[:MAX_SLICES]
    tiles, chart_by_condition = np.column_stack([intervals[points.columns], boxes.majority]), {}
    for index in np.sort(largest):
        is_in_slice = slice_by_box == index
        rows = subsample_rows(np.flatnonzero(is_in_slice[boxes.box_by_row]), MAX_CHART_POINTS, 0)
        condition = " and ".join(
            format_interval(values[name], *[None, *cuts[name], None][interval : interval + 2])
            for name, interval in zip(sliced, slices[index], strict=False)
        )
        shaded = tiles[is_in_slice & boxes.is_certain].tolist()
        chart_by_condition[condition] = charts.draw_boxes(
            points.iloc[rows], labels[rows], list(reduct["classes"]), edges, shaded
        )
    return chart_by_condition


def render_screening_page(
    table_name: str, model: dict[str, Any], ranked: pd.DataFrame | None, calibration: Calibration
) -> str:
    rows = subsample_rows(np.arange(model["rows"]), MAX_CHART_POINTS, 0)
    measured, predicted = calibration.targets.iloc[rows], calibration.loo_predictions[rows]
    top_tables, front_chart = {}, None
    if ranked is not None:
        top_tables["all"] = summaries.build_top_table(model, ranked, TOP_ROW_COUNT)
        inside = ranked[~ranked["extrapolation"]]
        extrapolated_fraction = ranked["extrapolation"].head(TOP_ROW_COUNT).mean()
        if len(inside) and extrapolated_fraction > MAX_EXTRAPOLATED_FRACTION:
            top_tables["inside"] = summaries.build_top_table(model, inside)
        if len(pair := list(dict.fromkeys([*model["goals"], *model["targets"]]))[:2]) == 2:
            front = np.arange(min(model["library"]["pareto"], MAX_CHART_POINTS))
            sample = subsample_rows(np.arange(len(ranked)), 2 * MAX_CHART_POINTS, 0)
            front_chart = charts.draw_pareto_front(
                ranked.iloc[np.union1d(front, sample)], measured[pair]
            )
    rmsecv, rmsec = map(calibration.pool_rmse, (calibration.rmsecv, calibration.rmsec))
    return render_page(
        "screening.html",
        model=model,
        name=table_name,
        summaries=summaries,
        top_tables=top_tables,
        front_chart=front_chart,
        error_chart=charts.draw_latent_errors(rmsecv, rmsec, calibration.latent_count),
        parity_charts={
            name: draw_parity_plot(measured[name].to_numpy(), predicted[:, index])
            for index, name in enumerate(measured)
        },
    )
