"""Terminal summaries of the metrics of `train`, `cluster` and `impact`."""

from collections.abc import Callable, Sequence
from textwrap import fill
from typing import Any

from curator._utils.text import format_count, format_number, format_table

LINE_WIDTH = 96  # characters
MAX_FIXED_POINT_SCORE = 10  # larger scores are shown with significant digits
MAX_PERCENT_FRACTION = 10  # a target near zero makes relative errors unbounded

type Metrics = dict[str, Any]


def format_training_summary(metrics: Metrics) -> str:
    is_classification, rows = bool(metrics["classes"]), metrics["rows"]
    primary, secondary = ("accuracy", "balanced_accuracy") if is_classification else ("r2", "rmse")
    names = ("accuracy", "balanced") if is_classification else ("R²", "RMSE")
    formatter = format_score if is_classification else format_number

    def format_row(name: str, scores: Metrics) -> list[str]:
        other_scores = (
            scores.get(part, {}).get(primary) for part in ("cross_validation", "random_split")
        )
        test_cells = [
            format_score(scores[primary]),
            format_interval(scores["interval"][primary]),
            formatter(scores[secondary]),
        ]
        return [name, *test_cells, *map(format_score, other_scores)]

    table = [["", names[0], "95% interval", names[1], "cross-validated", "random split"]]
    for encoding, models in (metrics["encodings"] or {"": metrics["models"]}).items():
        for name, scores in models.items():
            is_best = name == metrics["best"] and scores == metrics["models"][name]
            table.append(
                format_row(" ".join(filter(None, [name, encoding, "*" * is_best])), scores)
            )
    table.append(format_row("baseline", metrics["baseline"]))
    group_keys = " or ".join(metrics["groups"]["by"])
    return _format_summary(
        f"{format_target_name(metrics)}: {metrics['task']}"
        f" from {_format_names(metrics['features'])}."
        f" Trained on {format_count(rows['training'], 'row')} and tested on {rows['test']:,}"
        + (f"; rows that share {group_keys} stay on one side." if group_keys else "."),
        table,
        [
            "* Chosen by cross-validation, and saved.",
            *filter(None, [explain_test_ranking(metrics)]),
            *(
                f"Left out: {format_count(count, 'row')}, {reason}."
                for reason, count in rows["left_out"].items()
            ),
            *metrics["notes"],
            *(f"Warning: {warning}" for warning in metrics["warnings"]),
        ],
    )


def explain_test_ranking(metrics: Metrics) -> str:
    """Say why the chosen model was chosen although another leads on the test rows; "" if none."""
    primary, models = "accuracy" if metrics["classes"] else "r2", metrics["models"]
    chosen, rows = models[metrics["best"]], metrics["rows"]
    if chosen[primary] is None:
        return ""
    leader = max(models, key=lambda name: models[name][primary])
    if models[leader][primary] <= chosen[primary]:
        return ""
    upper_limit = chosen["interval"][primary][1]
    is_within_chance = upper_limit is None or models[leader][primary] <= upper_limit
    return (
        f"`{leader}` leads on the {format_count(rows['test'], 'test row')}"
        f" ({format_score(models[leader][primary])} against {format_score(chosen[primary])}),"
        f" {'within' if is_within_chance else 'beyond'} the chosen model's interval, but not in"
        f" cross-validation ({format_score(models[leader]['cross_validation'][primary])} against"
        f" {format_score(chosen['cross_validation'][primary])}). Which rows fall in the test is"
        " chance, and a model chosen on them would have a flattered test score."
    )


def format_settings(settings: Metrics) -> str:
    """Format a tuned model's hyperparameters, or the weights of the ensemble's members."""
    parts = [
        f"{name}: " + ", ".join(f"{member} {weight:.0%}" for member, weight in value.items())
        if isinstance(value, dict)
        else f"{name} {value}"
        for name, value in sorted(settings.items())
        if (name, value) != ("effort", 1)
    ]
    return "; ".join(parts)


def format_clustering_summary(metrics: Metrics) -> str:
    table = [["k", "silhouette", "Calinski-Harabasz", "Davies-Bouldin", "sizes"]]
    for cluster_count, clustering in metrics["clusterings"].items():
        sizes = _format_names([str(cluster["rows"]) for cluster in clustering["classes"]])
        scores = (
            clustering[name] for name in ("silhouette", "calinski_harabasz", "davies_bouldin")
        )
        table.append([cluster_count, *map(format_number, scores), sizes])
    rows = format_count(metrics["rows"], "row")
    introduction = f"Ward clustering of {rows} by `{metrics['column']}` ({metrics['encoding']})."
    return _format_summary(introduction, table, metrics["notes"])


def format_impact_summary(metrics: Metrics) -> str:
    table = [
        ["", "raw", "clean", "easier", "removed", "corrected", "fair", "95%"],
        ["", "table", "table", "test set", "rows", "cells", "gain", "interval"],
    ]
    for score, title, formatter in (
        ("r2", "R²", format_score),
        ("rmse", "RMSE (a gain is a fall)", format_number),
    ):
        table.append([title, *[""] * 7])
        for name, result in metrics["models"].items():
            scores, gains = result["scores"], result["gains"][score]
            endpoints = (formatter(scores[step][score]["value"]) for step in ("raw", "clean"))
            parts = ("easier_test_set", "removed_rows", "corrected_cells", "fair")
            steps = (format_signed(gains[part]["value"], formatter) for part in parts)
            table.append(
                [
                    f"  {name}",
                    *endpoints,
                    *steps,
                    format_interval(gains["fair"]["interval"], formatter),
                ]
            )
    return _format_summary(
        f"{format_target_name(metrics)}: of {format_count(metrics['rows'], 'row')}, the curation"
        f" removed {metrics['removed_rows']:,} and changed"
        f" {format_count(metrics['changed_cells'], 'cell')}.",
        table,
        [
            "The raw and the clean table are scored on different rows. The fair gain, from removed"
            " training rows and corrected cells, is measured on the same ones.",
            *metrics["notes"],
            metrics["verdict"],
        ],
    )


def format_target_name(metrics: Metrics) -> str:
    return "log10 of " * metrics["log"] + metrics["target"].strip()


def format_score(value: float | None) -> str:
    return (
        f"{value:z.3f}"
        if value is not None and abs(value) < MAX_FIXED_POINT_SCORE
        else format_number(value)
    )


def format_percent(fraction: float | None) -> str:
    """Format `fraction` as a percentage, capped at 1,000%."""
    if fraction is None:
        return "–"
    return "over 1,000%" if fraction > MAX_PERCENT_FRACTION else f"{format_number(100 * fraction)}%"


def format_signed(value: float | None, formatter: Callable = format_score) -> str:
    return "+" * ((value or 0) > 0) + formatter(value)


def format_interval(interval: Sequence[float | None], formatter: Callable = format_score) -> str:
    return "–" if interval[0] is None else " to ".join(map(formatter, interval))


def _format_names(names: Sequence[str], max_count: int = 6) -> str:
    return ", ".join(names[:max_count]) + (
        f" and {len(names) - max_count} more" * (len(names) > max_count)
    )


def _format_summary(introduction: str, table: list[list[str]], notes: list[str]) -> str:
    body = format_table(table, right_aligned=range(1, len(table[0])))
    before, *after = (
        fill(text, LINE_WIDTH, break_on_hyphens=False) for text in (introduction, *notes)
    )
    return "\n".join([before, "", body, "", *after]).rstrip()
