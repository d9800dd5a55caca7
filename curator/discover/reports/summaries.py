"""Sentences and small tables that summarize a result, for the terminal and the HTML pages."""

from typing import Any

import numpy as np
import pandas as pd

from curator._utils.text import format_count, format_number, format_table
from curator.discover.messages import format_names
from curator.discover.rough_sets.classes import format_threshold

MAX_CELL_WIDTH = 200  # characters; a cell may hold a whole CIF file
MAX_BEST_CLASS_RANGES = 5  # design ranges printed for the best class
MAX_RANGES_PER_CLASS = 2  # design ranges printed per class when none is best
TOP_CANDIDATE_COUNT = 10
MAX_EQUATION_TERMS = 12  # longer equations appear only in the files
MAX_USEFUL_ERROR_RATIO = 0.95  # model RMSE over the RMSE of predicting the mean
BAR_WIDTH = 24  # characters
BAR_COUNT = 10  # lines of the replay's text plot


def _format_frame(frame: pd.DataFrame) -> str:
    """Format `frame` as a text table with right-aligned numbers."""
    numeric_indices = [index for index, dtype in enumerate(frame.dtypes) if dtype.kind in "iuf"]
    columns = []
    for index, (header, cells) in enumerate(frame.items()):
        texts = (
            map(format_number, cells.tolist())
            if index in numeric_indices
            else cells.astype(object).fillna("")
        )
        columns.append([" ".join(str(text).split())[:MAX_CELL_WIDTH] for text in (header, *texts)])
    return format_table(list(zip(*columns, strict=True)), numeric_indices)


def _join_lines(lines: list[str], notes: list[str]) -> str:
    return "\n".join([*lines, "", *notes] if notes else lines)


def format_reduct_headline(reduct: dict[str, Any]) -> str:
    kept = reduct["descriptors"]
    total = format_count(len(kept) + len(reduct["dropped"]), "descriptor")
    if not kept:
        return (
            f"No cut on {total} tells the classes of `{reduct['target']}` apart better than "
            f"chance, in {reduct['rows']:,} rows."
        )
    cuts = format_count(sum(len(descriptor["cuts"]) for descriptor in kept.values()), "cut")
    target, row_count = reduct["target"], reduct["rows"]
    return f"Kept {len(kept)} of {total} for `{target}`, with {cuts}, from {row_count:,} rows."


def list_reduct_warnings(reduct: dict[str, Any]) -> list[str]:
    if not (held_out := reduct["held_out"]):
        return ["All rows are related, so none could be held out to check the cuts."]
    if not reduct["descriptors"]:
        return ["To fit every row regardless, give --exceptions 0."] if reduct["exceptions"] else []
    if held_out["interval"]["accuracy"][0] <= held_out["baseline"]:
        return ["On held-out rows the cuts do not clearly beat guessing: they may be chance."]
    return []


def build_descriptor_table(reduct: dict[str, Any]) -> pd.DataFrame:
    fold_count = reduct["held_out"]["folds"] if reduct["held_out"] else 0
    rows = []
    for name, entry in reduct["descriptors"].items():
        cuts = ", ".join(map(format_threshold, entry["cuts"]))
        rows.append((name, cuts, entry["importance"], f"{entry['folds']} of {fold_count}"))
    return pd.DataFrame(rows, columns=["Descriptor", "Cuts", "Importance", "Kept in folds"])


def build_class_table(reduct: dict[str, Any]) -> pd.DataFrame:
    table = pd.DataFrame([{"class": name, **entry} for name, entry in reduct["classes"].items()])
    return table.drop(columns="ranges").rename(columns=str.capitalize)


def format_reduct_summary(reduct: dict[str, Any]) -> str:
    lines, best = [format_reduct_headline(reduct)], reduct["best"]
    if reduct["descriptors"]:
        lines += ["", _format_frame(build_descriptor_table(reduct))]
        lines += ["", _format_frame(build_class_table(reduct)), ""]
        allowed = f"up to {reduct['exceptions']:.0%}" if reduct["exceptions"] else "no"
        lines.append(f"Quality {reduct['quality']:.3f}, with {allowed} exceptions in a box.")
        if held_out := reduct["held_out"]:
            low, high = held_out["interval"]["accuracy"]
            lines.append(
                f"Held-out accuracy {held_out['accuracy']:.3f} ({low:.3f} to {high:.3f}); "
                f"always guessing the largest class gives {held_out['baseline']:.3f}."
            )
        max_count = MAX_BEST_CLASS_RANGES if best else MAX_RANGES_PER_CLASS
        for name in [best] if best else reduct["classes"]:
            lines += ["", f"Design ranges for `{reduct['target']}` {name}:"]
            lines += _format_ranges(reduct["classes"][name]["ranges"], max_count)
    return _join_lines(lines, [*list_reduct_warnings(reduct), *reduct["notes"]])


def _format_ranges(ranges: list[dict[str, Any]], max_count: int) -> list[str]:
    lines = []
    for entry in ranges[:max_count]:
        match_count = entry["rows"] - entry["exceptions"]
        lines.append(f"  {entry['words']} ({match_count} of {format_count(entry['rows'], 'row')})")
    if len(ranges) > max_count:
        lines.append(f"  and {len(ranges) - max_count} smaller in the report")
    return lines or ["  none: every box that holds this class holds too many of the others"]


def build_score_table(model: dict[str, Any]) -> pd.DataFrame:
    titles = {"rmsec": "RMSEC", "rmsecv": "RMSECV", "q2": "Q²", "baseline_rmsecv": "Baseline"}
    titles |= {"held_out_rmse": "Held out"} if model["held_out"] else {}
    rows = [[name, *(scores[key] for key in titles)] for name, scores in model["targets"].items()]
    return pd.DataFrame(rows, columns=["Target", *titles.values()])


def format_held_out_note(model: dict[str, Any]) -> str:
    """State the conditions of the held-out RMSE; return an empty string if there is none."""
    if not (held_out := model["held_out"]):
        return ""
    conditions = []
    if shared := held_out["kept_together"]:
        conditions.append(f"rows that share {' or '.join(shared)} held out together")
    if held_out["estimated"]:
        conditions.append(f"{format_names(held_out['estimated'])} estimated")
    return f"For new compounds, expect the held-out RMSE, taken with {', and '.join(conditions)}."


def _format_library_counts(library: dict[str, Any]) -> str:
    dropped = "; ".join(f"{reason}: {count:,}" for reason, count in library["dropped"].items())
    return (
        f"Ranked {library['ranked']:,} of {format_count(library['offered'], 'candidate')}"
        f"{f' ({dropped})' if dropped else ''}. On the Pareto front: {library['pareto']:,}. "
        f"Extrapolations: {library['extrapolations']:,}."
    )


def list_screening_warnings(model: dict[str, Any]) -> list[str]:
    return [
        f"The model predicts `{name}` hardly better than its mean does: do not rank by it."
        for name, scores in model["targets"].items()
        if max(scores["rmsecv"], scores.get("held_out_rmse", 0))
        > MAX_USEFUL_ERROR_RATIO * scores["baseline_rmsecv"]
    ]


def build_top_table(
    model: dict[str, Any], ranked: pd.DataFrame, row_count: int = TOP_CANDIDATE_COUNT
) -> pd.DataFrame:
    """Return the first rows of `ranked`: identifying columns, predictions and flags."""
    top, targets = ranked.head(row_count), list(model["targets"])
    predicted = top[[f"predicted_{name}" for name in targets]]
    name_count = (
        2 if model["library"]["template"] else min(top.columns.get_loc(predicted.columns[0]), 3)
    )
    names = top.iloc[:, :name_count].drop(columns=targets, errors="ignore")
    flags = {"Pareto": top["pareto"].map({True: "yes", False: ""}), "Extrapolation": top["outside"]}
    return pd.concat([names, predicted.set_axis(targets, axis=1), pd.DataFrame(flags)], axis=1)


def format_screening_summary(model: dict[str, Any], ranked: pd.DataFrame | None) -> str:
    descriptor_count = len(model["descriptors"])
    lines = [
        f"PLS with {format_count(model['latent_variables'], 'latent variable')}, on "
        f"{format_count(descriptor_count, 'descriptor')} and {format_count(model['rows'], 'row')}.",
        "",
        _format_frame(build_score_table(model)),
        *filter(None, [format_held_out_note(model)]),
        "",
    ]
    if descriptor_count <= MAX_EQUATION_TERMS:
        lines += [scores["equation"] for scores in model["targets"].values()]
    else:
        lines.append("The equations are in the report and in model.json.")
    if ranked is not None:
        lines += ["", _format_library_counts(model["library"])]
        lines += ["", _format_frame(build_top_table(model, ranked))]
    surrogates = [f"`{name}` {description}." for name, description in model["stand_ins"].items()]
    return _join_lines(lines, [*list_screening_warnings(model), *surrogates, *model["notes"]])


def format_replay_summary(metrics: dict[str, Any], curve: pd.DataFrame) -> str:
    def format_bar(fraction: float) -> str:
        return f"{'#' * round(fraction * BAR_WIDTH):.<{BAR_WIDTH}} {fraction:>4.0%}"

    indices = np.unique(np.linspace(0, len(curve) - 1, BAR_COUNT + 1).astype(int))[1:]
    rows = [["Experiments", "Found by the search", "Found at random"]] + [
        [str(step.experiments), format_bar(step.search_found), format_bar(step.random_found)]
        for step in curve.iloc[indices].itertuples()
    ]
    return "\n".join([metrics["verdict"], "", format_table(rows, [0]), *metrics["notes"]])
