"""`replay`: simulation of the search on measured rows, compared with random search."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from curator._utils.parallel import limit_native_threads
from curator._utils.progress import track_progress
from curator._utils.text import format_count, format_number
from curator.discover.optimization.acquisition import Acquisition, get_acquisition
from curator.discover.optimization.experiments import (
    Experiments,
    build_search_space,
    read_experiments,
)
from curator.discover.optimization.gaussian_process import GaussianProcess, select_kernel
from curator.discover.reports.summaries import format_replay_summary
from curator.errors import InputError
from curator.learn.features.columns import get_column_labels
from curator.learn.output import SummarizedResult, collect_input_paths, write_result_files
from curator.source import Source, load_source

MAX_REPLAY_ROWS = 2000  # a longer table is sampled
RETUNE_GROWTH_FACTOR = 1.15  # growth of the observed rows after which the kernel is reselected
RANDOM_SEARCH_COUNT = 2000  # simulations behind the baseline curve
MIN_CURVE_LENGTH = 20  # experiments
QUARTILES = (0.25, 0.5, 0.75)
Z_95 = 1.96  # half-width of a 95% interval, in standard errors


@dataclass(repr=False)
class Replay(SummarizedResult):
    """The result of `replay`.

    Attributes
    ----------
    metrics : dict
        The contents of replay.json.
    curve : DataFrame
        By number of experiments, the quartiles of the best value so far and the fraction of
        searches that have found the best row, for this search and for random search.
    """

    metrics: dict[str, Any]
    curve: pd.DataFrame
    _source: Source
    _input_paths: list[Path]

    def summary(self) -> str:
        """Return the comparison with random search, and a text plot."""
        return format_replay_summary(self.metrics, self.curve)

    def save(self, output_directory: str | Path, *, force: bool = False) -> None:
        """Write replay.json, replay.csv and report.html; `force` overwrites foreign files."""
        from curator.discover.reports.pages import render_replay_page

        page = render_replay_page(self._source.name, self.metrics, self.curve)
        files = {"replay.json": self.metrics, "replay.csv": self.curve, "report.html": page}
        write_result_files(
            output_directory, "suggest", files, self._source, self._input_paths, force
        )


def replay(
    source: Any,
    target: str | None = None,
    *,
    maximize: bool | str = False,
    minimize: bool | str = False,
    improvement: str = "expected",
    replays: int = 50,
    start: int = 5,
    budget: int = 150,
    seed: int = 0,
    sheet: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    text_encoding: str | None = None,
    **options: Any,
) -> Replay:
    """Count the experiments that `suggest` needs to find the best of the measured rows.

    Parameters
    ----------
    source, target, maximize, minimize, improvement, seed
        As in `suggest`.
    replays : int
        The number of simulated searches.
    start : int
        The number of random rows from which each search starts.
    budget : int
        The maximum number of experiments in one search, `start` included.
    sheet, header, decimal, text_encoding, **options
        As in `suggest`.

    Returns
    -------
    Replay

    Raises
    ------
    InputError
        If there is no single goal, a count is out of range, or under `2 * start` rows are measured.

    Examples
    --------
    >>> result = replay("datasets/melting.csv", maximize="melting_point", replays=2)
    >>> result.metrics["random_experiments"]
    48.0
    """
    acquisition = get_acquisition(improvement)
    if replays < 1 or not 2 <= start < budget:
        raise InputError("A replay needs `replays=1` or more, and 2 <= `start=` < `budget=`.")
    table = load_source(source, sheet=sheet, header=header, decimal=decimal, encoding=text_encoding)
    experiments = read_experiments(table, target, maximize, minimize, **options)
    measured, notes = experiments.measured, list(experiments.notes)
    if len(measured) < 2 * start:
        problem = (
            f"A replay from {start} rows needs {2 * start} measured rows, not {len(measured)}."
        )
        raise InputError(problem, "Measure more, or lower `start=`.", table.name)
    if len(measured) > MAX_REPLAY_ROWS:
        notes.append(
            f"Replayed on a random {MAX_REPLAY_ROWS:,} of the {len(measured):,} measured rows."
        )
        measured = measured.sample(MAX_REPLAY_ROWS, random_state=seed)
    space = build_search_space(
        experiments.features.frame.loc[measured.index], experiments.features.spec
    )
    objective, rng = experiments.sign * measured.to_numpy(), np.random.default_rng(seed)
    budget, modelled = (
        min(budget, len(objective)),
        experiments.compute_objective(measured).to_numpy(),
    )
    with limit_native_threads():
        paths = [
            _simulate_search(
                space, modelled, rng.permutation(len(space))[:start], budget, acquisition
            )
            for _ in track_progress(range(replays), "Replaying the search")
        ]
    lengths = [len(path) if objective[path[-1]] == objective.max() else None for path in paths]
    metrics = _compute_metrics(experiments, measured, lengths, start, budget)
    curve = _compute_curve(objective, paths, rng, experiments.sign)
    return Replay(
        metrics | {"seed": seed, "notes": notes}, curve, table, collect_input_paths(source)
    )


def _simulate_search(
    space: np.ndarray,
    objective: np.ndarray,
    initial_rows: np.ndarray,
    budget: int,
    acquisition: Acquisition,
) -> list[int]:
    """Return the row indices in the order observed, up to the best row or the budget."""
    is_best = objective == objective.max()
    if is_best[initial_rows].any():
        return initial_rows[: is_best[initial_rows].argmax() + 1].tolist()
    path, tuned_length = initial_rows.tolist(), 0
    while len(path) < budget and not is_best[path[-1]]:
        if len(path) >= RETUNE_GROWTH_FACTOR * tuned_length:
            kernel, tuned_length = select_kernel(space[path], objective[path]), len(path)
            cross_kernel = kernel(space[path], space)
        else:
            cross_kernel = np.vstack([cross_kernel, kernel(space[path[-1:]], space)])
        process = GaussianProcess(space[path], objective[path], kernel)
        mean, variance = process.predict_from_kernel(cross_kernel)
        scores = acquisition(mean - process.best_target, np.sqrt(variance))
        scores[path] = -np.inf
        path.append(int(scores.argmax()))
    return path


def _compute_curve(
    objective: np.ndarray, paths: list[list[int]], rng: np.random.Generator, sign: int
) -> pd.DataFrame:
    """Tabulate the running best value of `paths` and of random searches."""
    length = min(max(MIN_CURVE_LENGTH, *map(len, paths)), len(objective))
    searches = {
        "search": [np.pad(objective[path], (0, length - len(path)), "edge") for path in paths],
        "random": [
            rng.choice(objective, length, replace=False) for _ in range(RANDOM_SEARCH_COUNT)
        ],
    }
    columns = {"experiments": np.arange(1, length + 1)}
    for name, outcomes in searches.items():
        running_best = np.maximum.accumulate(outcomes, axis=1)
        quartiles = np.quantile(sign * running_best, QUARTILES, axis=0, method="nearest")
        columns |= dict(zip((f"{name}_low", name, f"{name}_high"), quartiles, strict=True))
        columns[f"{name}_found"] = (running_best == objective.max()).mean(axis=0).round(4)
    return pd.DataFrame(columns)


def _compute_metrics(
    experiments: Experiments,
    measured: pd.Series,
    lengths: list[int | None],
    start: int,
    budget: int,
) -> dict[str, Any]:
    """Compare search `lengths`, None where the budget ran out, with random search's expectation."""
    source, formula = experiments.source, experiments.features.spec.formula
    best = measured.max() if experiments.sign > 0 else measured.min()
    best_rows = measured.index[measured == best]
    labels = get_column_labels(source, formula) if formula else None
    best_name = (
        f"row {best_rows[0]}"
        if labels is None
        else labels[source.frame.index.get_loc(best_rows[0])]
    )
    random_mean = (len(measured) + 1) / (len(best_rows) + 1)
    # A search that ran out of budget is charged what random search would need to finish it.
    censored_length = budget + (len(measured) - budget + 1) / (len(best_rows) + 1)
    counts = np.array([length or censored_length for length in lengths], float)
    mean = float(counts.mean())
    margin = (
        float(Z_95 * counts.std(ddof=1) / np.sqrt(len(counts))) if len(counts) > 1 else random_mean
    )
    verdict = (
        f"The search found the {experiments.superlative} `{experiments.target}` ({best_name}, "
        f"{format_number(best, 4)}) among {len(measured):,} rows in {mean:.1f} experiments on "
        f"average, over {format_count(len(counts), 'replay')} with the {start} random starts "
        f"included. Random search needs {random_mean:.1f}."
    )
    if count := lengths.count(None):
        verdict += f" In {count} it had not after {budget}, and is counted as going on at random."
    is_better = mean + margin < random_mean
    return {
        "target": experiments.target,
        "goal": "maximize" if experiments.sign > 0 else "minimize",
        "rows": len(measured),
        "best": {"value": float(best), "name": best_name, "rows": best_rows.tolist()},
        "start": start,
        "budget": budget,
        "mean_experiments": mean,
        "interval": [max(1.0, mean - margin), mean + margin],
        "random_experiments": random_mean,
        "beats_random": is_better,
        "experiments": lengths,
        "verdict": verdict
        + ("" if is_better else " The search is not clearly better than chance."),
    }
