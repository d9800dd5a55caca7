"""`screen`: one PLS model for several targets, applied to a library of compounds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from curator._utils.parallel import limit_native_threads
from curator.discover.descriptors import Names, assign_roles, find_usable_columns
from curator.discover.messages import format_exclusion_notes, format_names
from curator.discover.reports.summaries import format_screening_summary
from curator.discover.screening import training_set
from curator.discover.screening.calibration import Calibration
from curator.discover.screening.candidates import MISSING_COLUMNS_REMEDY, Candidates
from curator.discover.screening.descriptor_surrogates import RidgeSurrogate, Surrogates
from curator.discover.screening.ranking import rank_library
from curator.discover.screening.template import Sites, Template
from curator.errors import InputError
from curator.learn.features.columns import resolve_headers
from curator.learn.output import SummarizedResult, collect_input_paths, write_result_files
from curator.learn.selection.splits import Split, group_related_rows, make_grouped_folds
from curator.learn.selection.target import resolve_target_header
from curator.source import Source, load_candidates, load_source

FOLD_COUNT = 10
MIN_FOLD_TRAINING_ROWS = 3  # with a smaller fold, no held-out error is reported


@dataclass(repr=False)
class Screening(SummarizedResult):
    """The result of `screen`.

    Attributes
    ----------
    model : dict
        The contents of model.json.
    ranked : DataFrame or None
        The library, best first; None if no library was given.
    """

    model: dict[str, Any]
    ranked: pd.DataFrame | None
    _calibration: Calibration
    _source: Source
    _input_paths: list[Path]

    def summary(self) -> str:
        """Return the scores, the equations and the top candidates as text."""
        return format_screening_summary(self.model, self.ranked)

    def save(self, output_directory: str | Path, *, force: bool = False) -> None:
        """Write model.json, ranked.csv and report.html; `force` overwrites foreign files."""
        from curator.discover.reports.pages import render_screening_page

        page = render_screening_page(self._source.name, self.model, self.ranked, self._calibration)
        files: dict[str, Any] = {"model.json": self.model, "report.html": page}
        if self.ranked is not None:
            files["ranked.csv"] = self.ranked
        write_result_files(
            output_directory, "screen", files, self._source, self._input_paths, force
        )


def screen(
    source: Any,
    target: Names = (),
    *,
    maximize: Names | bool = (),
    minimize: Names | bool = (),
    reduct: Any = (),
    features: Names = (),
    exclude: Names = (),
    formula: str | None = None,
    encoding: str | None = None,
    latent: int | None = None,
    template: str | None = None,
    sites: Sites | None = None,
    candidates: Any = None,
    charge_neutral: bool = False,
    estimate: bool = False,
    inside: bool = False,
    group: str | None = None,
    seed: int = 0,
    sheet: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    text_encoding: str | None = None,
) -> Screening:
    """Fit a PLS model to the targets, and rank the compounds of `template` or `candidates`.

    Parameters
    ----------
    source : path, DataFrame or result of `curate`
        A table or a run directory.
    target : str or sequence of str, optional
        The columns to predict, besides those that a goal names.
    maximize, minimize : str, sequence of str or bool, optional
        The targets with this goal; True means every `target`. Ranking needs at least one goal.
    reduct : Reduction, path or a sequence of them, optional
        Results of `reduce`, whose descriptors are used.
    features, exclude : str or sequence of str, optional
        The columns to use or omit as descriptors.
    formula, encoding : str, optional
        The formula column, and the encoding that derives descriptors from it.
    latent : int, optional
        The number of latent variables; by default chosen by leave-one-out error.
    template : str, optional
        A formula with sites in braces, such as "{A}{B}O3", that generates the library.
    sites : mapping, optional
        The elements for each site; by default those seen there in training.
    candidates : path or DataFrame, optional
        The library as a table of formulas, descriptors or both.
    charge_neutral : bool
        Keep only compounds whose usual valences can cancel.
    estimate : bool
        Estimate by ridge regression the descriptors that cannot be computed from a formula.
    inside : bool
        Drop extrapolations before ranking.
    group : str, optional
        A column whose equal values keep rows in one fold.
    seed : int
        The seed for the folds.
    sheet, header, decimal, text_encoding : str, optional
        How to read a file, as in `curate`.

    Returns
    -------
    Screening

    Raises
    ------
    InputError
        If parameters conflict, a descriptor is unavailable for the candidates, or the library is
        empty or too large.

    Examples
    --------
    >>> result = screen("datasets/melting.csv", maximize="melting_point", template="{A}{X}")
    >>> list(result.ranked.columns[:5])
    ['rank', 'formula', 'site_A', 'site_X', 'predicted_melting_point']
    """
    table = load_source(source, sheet=sheet, header=header, decimal=decimal, encoding=text_encoding)
    table = assign_roles(table, formula=formula, group=group)
    targets, goals = _resolve_goals(table, *map(_to_list, (target, maximize or (), minimize or ())))
    candidate_table = (
        None if candidates is None else load_candidates(candidates, decimal, text_encoding)
    )
    pool = _resolve_candidates(
        table, template, candidate_table, bool(goals), bool(sites), charge_neutral or inside
    )
    reducts, excluded = _to_list(reduct), resolve_headers(table, exclude)
    if reducts and (features or excluded or encoding):
        remedy = "Omit `features=`, `exclude=` and `encoding=`."
        raise InputError("A reduct names the descriptors.", remedy)
    with limit_native_threads():
        if reducts:
            training = training_set.build_from_reducts(table, reducts, targets)
        else:
            if features:
                features, notes = find_usable_columns(
                    table, [*targets, *excluded], targets, features
                )
            else:
                features, notes = training_set.find_default_columns(
                    table, [*targets, *excluded, table.group], targets
                )
                if pool and not estimate:
                    features, encoding = _restrict_columns(pool, features, encoding, notes)
            training = training_set.build_from_columns(
                table, features, encoding, targets, excluded, notes
            )
        splits, shared_columns = _make_folds(table, training, seed)
        calibration = Calibration(training.values, training.targets, latent)
        model, ranked, surrogates = calibration.to_dict(), None, {}
        notes = [*calibration.list_dominant_row_notes(), *training.notes]
        if candidate_table:
            notes += format_exclusion_notes(candidate_table.unparsed_cells, "candidate")
        if pool:
            library, sources, library_notes = pool.build_library(
                training, splits, sites or {}, estimate, charge_neutral
            )
            library, ranked = rank_library(library, calibration, sources, goals, inside)
            notes, surrogates = [*library_notes, *notes], sources.surrogates
            model["library"] = {
                "template": template,
                "offered": library.total_count,
                "dropped": library.dropped_counts,
                "ranked": len(ranked),
                "pareto": int(ranked["pareto"].sum()),
                "extrapolations": int(ranked["extrapolation"].sum()),
            }
        _add_held_out_scores(model, calibration, splits, surrogates, shared_columns)
    model["goals"] = {name: "maximize" if sign > 0 else "minimize" for name, sign in goals.items()}
    model["descriptors"] = list(training.values.columns)
    model["stand_ins"] = {name: surrogate.description for name, surrogate in surrogates.items()}
    model |= {"chosen_by": "RMSECV" if latent is None else "--latent", "seed": seed, "notes": notes}
    return Screening(
        model, ranked, calibration, table, collect_input_paths(source, candidates, *reducts)
    )


def _to_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _resolve_goals(
    source: Source, targets: list[str], maximize: list[Any], minimize: list[Any]
) -> tuple[list[str], dict[str, int]]:
    """Return the target headers, and 1 (maximize) or -1 (minimize) for those with a goal."""
    targets = list(map(source.resolve_header, targets))

    def resolve_goal(name: Any) -> list[str]:
        if name in ("", True):  # a goal without a column applies to every target
            return targets or [resolve_target_header(source, None)]
        return [source.resolve_header(name)]

    maximized, minimized = (
        [header for name in names for header in resolve_goal(name)]
        for names in (maximize, minimize)
    )
    if both := sorted(set(maximized) & set(minimized)):
        raise InputError(f"{format_names(both)} is both maximized and minimized.", "Choose one.")
    signs = dict.fromkeys(maximized, 1) | dict.fromkeys(minimized, -1)
    headers = list(dict.fromkeys([*targets, *signs])) or [resolve_target_header(source, None)]
    return headers, {header: signs[header] for header in headers if header in signs}


def _resolve_candidates(
    source: Source,
    template: str | None,
    table: Source | None,
    has_goals: bool,
    has_sites: bool,
    has_filters: bool,
) -> Candidates | None:
    """Validate the library parameters and return the candidates, or None to fit a model only."""
    if template is not None and table is not None:
        raise InputError("There are two libraries.", "Give `template=` or `candidates=`, not both.")
    if has_sites and template is None:
        raise InputError("`sites=` fills a template.", "Give `template=`, such as '{A}{B}O3'.")
    if template is None and table is None:
        if has_goals or has_filters:
            raise InputError(
                "There are no candidates to rank.", "Give `template=` or `candidates=`."
            )
        return None
    if not has_goals:
        problem = "Ranking needs a goal for at least one target."
        raise InputError(problem, "Name a column with `maximize=` or `minimize=`.")
    if table is not None:
        formula = source.formula if source.formula in table.frame else None
        return Candidates(source, None, assign_roles(table, formula=formula))
    if not source.formula:
        problem = "A template needs the training formulas, and none were recognized."
        raise InputError(problem, "Name their column with `formula=`.", source.name)
    return Candidates(source, Template.from_text(template or ""), None)


def _restrict_columns(
    candidates: Candidates, columns: list[str], encoding: str | None, notes: list[str]
) -> tuple[list[str], str | None]:
    """Keep the columns that candidates can have; an encoding replaces the others, with a note."""
    available = candidates.find_available_columns(columns)
    if missing := [name for name in columns if name not in available]:
        note = f"Cannot be computed for the candidates, so left out: {format_names(missing, None)}."
        if candidates.has_formulas:
            encoding = encoding or "moments"
            note += f" The formula's {encoding} encoding stands in."
        elif not available:
            problem = f"The candidates have none of {format_names(missing)}."
            raise InputError(problem, MISSING_COLUMNS_REMEDY)
        notes.append(note)
    return available, encoding


def _make_folds(
    source: Source, training: training_set.TrainingSet, seed: int
) -> tuple[list[Split], list[str]]:
    """Return grouped folds, or none if too small, and what the rows of a group share."""
    related = group_related_rows(source, training.features, source.group)
    groups = related.codes[training.features.frame.index.get_indexer(training.values.index)]
    folds = make_grouped_folds(groups, FOLD_COUNT, seed)
    splits = [split for split in folds if len(split[0]) >= MIN_FOLD_TRAINING_ROWS]
    is_complete = sum(len(test) for _, test in splits) == len(groups)
    return splits if is_complete else [], related.shared if len(set(groups)) < len(groups) else []


def _add_held_out_scores(
    model: dict[str, Any],
    calibration: Calibration,
    splits: list[Split],
    surrogates: Surrogates,
    shared_columns: list[str],
) -> None:
    """Add the k-fold RMSE to `model` if related rows or estimates make leave-one-out optimistic."""
    estimates = {
        name: surrogate.out_of_fold_values
        for name, surrogate in surrogates.items()
        if isinstance(surrogate, RidgeSurrogate)
    }
    model["held_out"] = None
    if splits and (estimates or shared_columns):
        errors = calibration.compute_held_out_rmse(splits, calibration.values.assign(**estimates))
        model["held_out"] = {"kept_together": shared_columns, "estimated": list(estimates)}
        for scores, error in zip(model["targets"].values(), errors.tolist(), strict=True):
            scores["held_out_rmse"] = error
