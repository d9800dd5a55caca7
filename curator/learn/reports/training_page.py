"""HTML report of `train`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from sklearn.tree import DecisionTreeClassifier

from curator._utils.parallel import limit_native_threads, parallel_map_with_progress
from curator.learn.estimators.models import ENSEMBLE
from curator.learn.reports import charts, summaries
from curator.learn.reports.diagnostics import compute_learning_curve
from curator.learn.selection.fitting import fit_model
from curator.learn.selection.model_comparison import Evaluation, ModelComparison
from curator.learn.selection.splits import subsample_rows
from curator.report.figures import SERIES_COLORS
from curator.report.page import render_page

PLOTTED_FEATURE_COUNT = 15
MAX_TREE_DEPTH = 3
MAX_POINT_COUNT = 600
GRID_SIZE = 80
MIN_PLOTTED_SCORE = -1  # lower scores would compress the rest of the chart
CURVE_PADDING_FRACTION = 0.08  # of the score range, at each end of the axis
MIN_CURVE_PADDING = 0.01  # for constant scores
GRID_QUANTILES = [0.002, 0.998]  # the plotted range excludes outliers
GRID_PADDING_FRACTION = 0.04  # of that range, at each end
MAX_BOUNDARY_ROWS = 2000  # training rows of each two-feature model
BOUNDARY_EFFORT = 0.3  # of a two-feature ensemble


def render_training_page(
    metrics: dict[str, Any],
    name: str,
    comparison: ModelComparison,
    importances: pd.Series,
    review: pd.DataFrame,
) -> str:
    """Render the report from the metrics, the feature importances and the rows to review."""
    classes, fold_count = metrics["classes"], metrics["protocol"]["curve_folds"]
    label = "accuracy" if classes else "RMSE"
    with limit_native_threads():
        parts = (
            _build_classification_sections(comparison, classes, importances)
            if classes
            else _build_regression_sections(
                comparison, importances.index[0], summaries.format_target_name(metrics)
            )
        )
    return render_page(
        "training.html",
        metrics=metrics,
        name=name,
        comparison=comparison,
        comparison_chart=_draw_comparison(comparison, bool(classes), bool(metrics["groups"]["by"])),
        importance=charts.draw_bars(
            importances[:PLOTTED_FEATURE_COUNT], f"change in {label} when shuffled"
        ),
        curves=_draw_learning_curves(comparison, fold_count, label) if fold_count else {},
        review=review,
        formats=summaries,
        **parts,
    )


def _draw_comparison(
    comparison: ModelComparison, is_classification: bool, is_grouped: bool
) -> Markup:
    primary = "accuracy" if is_classification else "r2"
    has_several_encodings = len(comparison.evaluations) > len(comparison.best_per_model)
    scores = {
        evaluation.model.title
        + f", {evaluation.encoded.spec.encoding}" * has_several_encodings: evaluation.scores
        for evaluation in comparison.evaluations
    }
    parts = {"test rows": None, "cross-validation": "cross_validation"}
    parts |= {"random split": "random_split"} if is_grouped else {}
    series: dict[str, dict] = {title: {} for title in parts}
    for title, part in parts.items():
        for name, model_scores in scores.items():
            part_scores = model_scores[part] if part else model_scores
            series[title][name] = part_scores[primary], part_scores["interval"][primary]
    return charts.draw_intervals(
        series,
        "accuracy" if is_classification else "R²",
        comparison.baseline[primary],
        MIN_PLOTTED_SCORE,
    )


def _draw_learning_curves(
    comparison: ModelComparison, fold_count: int, label: str
) -> dict[str, Markup]:
    curves = {
        evaluation.model.title: compute_learning_curve(evaluation, comparison.split[0], fold_count)
        for evaluation in comparison.best_per_model
    }
    medians = [
        curve.groupby("fraction").median()[["training", "held_out"]] for curve in curves.values()
    ]
    low, high = np.min(medians), np.max(medians)
    limits = np.array([low, high]) + np.array([-1, 1]) * (
        CURVE_PADDING_FRACTION * (high - low) or MIN_CURVE_PADDING
    )
    return {
        title: charts.draw_learning_curve(curve, label, limits) for title, curve in curves.items()
    }


def _build_regression_sections(
    comparison: ModelComparison, top_feature: str, target_name: str
) -> dict[str, Any]:
    encoded, plotted_rows = (
        comparison.best.encoded,
        subsample_rows(np.arange(len(comparison.split[1])), MAX_POINT_COUNT, 0),
    )
    actual = encoded.samples.target[comparison.split[1][plotted_rows]]
    plots = {
        evaluation.model.title: charts.draw_parity_plot(
            actual, evaluation.test.predicted[plotted_rows]
        )
        for evaluation in comparison.best_per_model
    }
    rows = subsample_rows(np.arange(len(encoded.samples.target)), MAX_POINT_COUNT, 0)
    feature = pd.Series(
        encoded.samples.values[rows, encoded.names.index(top_feature)], name=top_feature
    )
    target = pd.Series(encoded.samples.target[rows], name=target_name)
    return {"parity": plots, "trend": charts.draw_scatter_plot(feature, target)}


def _build_classification_sections(
    comparison: ModelComparison, classes: list[str], importances: pd.Series
) -> dict[str, Any]:
    trees = (
        evaluation
        for evaluation in comparison.best_per_model
        if isinstance(evaluation.fitted.estimator, DecisionTreeClassifier)
    )
    tree = next(trees, None)
    return {
        "class_reports": {
            evaluation.name: _build_class_report(evaluation, classes)
            for evaluation in comparison.best_per_model
        },
        "roc": _draw_roc_curves(comparison, classes),
        "tree": tree and _describe_tree_node(tree, classes),
        "boundaries": _draw_boundaries(comparison, classes, importances),
    }


def _build_class_report(evaluation: Evaluation, classes: list[str]) -> dict[str, Any]:
    actual_and_predicted, labels = (
        (evaluation.encoded.samples.target[evaluation.test.rows], evaluation.test.predicted),
        range(len(classes)),
    )
    scores = precision_recall_fscore_support(
        *actual_and_predicted, labels=labels, zero_division=np.nan
    )
    confusion = confusion_matrix(*actual_and_predicted, labels=labels).tolist()
    return {"confusion": confusion, "scores": np.transpose(scores[:3]).tolist()}


def _draw_roc_curves(comparison: ModelComparison, classes: list[str]) -> Markup | None:
    """Draw every model's ROC curve for two classes, else the best model's one-vs-rest curves."""
    test = comparison.split[1]
    actual = comparison.best.encoded.samples.target[test]
    present = np.unique(actual)
    if len(present) < 2:
        return None

    def predict_scores(evaluation: Evaluation) -> np.ndarray:
        return evaluation.fitted.predict_class_scores(evaluation.encoded.samples.values[test])

    if len(classes) == 2:
        return charts.draw_roc_curves(
            {
                evaluation.model.title: (actual == 0, predict_scores(evaluation)[:, 0])
                for evaluation in comparison.best_per_model
            }
        )
    best = predict_scores(comparison.best)
    return charts.draw_roc_curves(
        {
            classes[index]: (actual == index, best[:, index])
            for index in present[: len(SERIES_COLORS)]
        }
    )


def _describe_tree_node(
    evaluation: Evaluation, classes: list[str], node: int = 0, depth: int = 0
) -> dict[str, Any]:
    """Describe a decision tree's node and its subtree, with thresholds in the features' units."""
    estimator, scaler, names = (
        evaluation.fitted.estimator,
        evaluation.fitted.scaler,
        evaluation.encoded.names,
    )
    tree, fractions = estimator.tree_, estimator.tree_.value[node, 0]
    description = {
        "rows": int(tree.n_node_samples[node]),
        "label": classes[estimator.classes_[fractions.argmax()]],
        "fraction": fractions.max() / fractions.sum(),
        "is_internal": tree.children_left[node] >= 0,
        "children": [],
    }
    if description["is_internal"] and depth < MAX_TREE_DEPTH:
        column = tree.feature[node]
        if column < len(names):
            threshold = tree.threshold[node] * scaler.scale[column] + scaler.center[column]
            conditions = [f"{names[column]} {sign} {threshold:.4g}" for sign in "≤>"]
        else:
            name = names[scaler.incomplete_columns[column - len(names)]]
            conditions = [f"{name} is known", f"{name} is missing"]
        children = tree.children_left[node], tree.children_right[node]
        subtrees = (
            _describe_tree_node(evaluation, classes, child, depth + 1) for child in children
        )
        description["children"] = list(zip(conditions, subtrees, strict=True))
    return description


def _draw_boundaries(
    comparison: ModelComparison, classes: list[str], importances: pd.Series
) -> dict[str, Markup]:
    """Draw the decision regions of each model, refitted on the two most important features."""
    encoded, (train, test) = comparison.best.encoded, comparison.split
    names = list(importances.index[:2])
    values = encoded.samples.values[:, [encoded.names.index(name) for name in names]]
    low, high = np.nanquantile(values, GRID_QUANTILES, axis=0)
    if len(names) < 2 or not (high > low).all():
        return {}
    samples = replace(encoded.samples, values=values, element_column_count=0, descriptor_count=0)
    x, y = np.linspace(
        low - GRID_PADDING_FRACTION * (high - low),
        high + GRID_PADDING_FRACTION * (high - low),
        GRID_SIZE,
    ).T
    mesh = np.dstack(np.meshgrid(x, y)).reshape(-1, 2)

    def predict_grid(evaluation: Evaluation) -> np.ndarray:
        settings, row_count = evaluation.validation.settings, MAX_BOUNDARY_ROWS
        if evaluation.model is ENSEMBLE:
            settings, row_count = settings | {"effort": BOUNDARY_EFFORT}, MAX_POINT_COUNT
        rows = samples.sample_rows(train, row_count)
        fitted = fit_model(evaluation.model, settings, samples, rows)
        return fitted.predict(mesh).reshape(GRID_SIZE, GRID_SIZE)

    plotted_rows = samples.sample_rows(test, MAX_POINT_COUNT // 2)
    points = pd.DataFrame(values[plotted_rows], columns=names), samples.target[plotted_rows]
    grids = zip(
        comparison.best_per_model,
        parallel_map_with_progress(predict_grid, comparison.best_per_model, "Boundaries"),
        strict=True,
    )
    return {
        evaluation.model.title: charts.draw_decision_boundaries((x, y, z), *points, classes)
        for evaluation, z in grids
    }
