"""The supervised learning problem: validated rows, target, groups and features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from curator._utils.text import format_count
from curator.errors import InputError
from curator.learn.features.columns import resolve_headers
from curator.learn.features.feature_matrix import FeatureMatrix, FeatureSpec, build_features
from curator.learn.selection.fitting import Samples
from curator.learn.selection.splits import RowGroups, group_related_rows
from curator.learn.selection.target import Target, spans_decades
from curator.source import Source

MAX_CLASS_COUNT = 50  # a target with more is probably an identifier
MIN_GROUP_COUNT = 5  # needed for a test set and cross-validation


@dataclass(frozen=True)
class EncodedSamples:
    """The samples of a problem under one encoding."""

    spec: FeatureSpec
    names: list[str]
    samples: Samples


@dataclass(frozen=True)
class LearningProblem:
    """The usable rows of a source, with their target and their features per encoding."""

    source: Source
    target: Target
    rows: pd.Index
    classes: list[str]
    encodings_by_name: dict[str, EncodedSamples]
    shared: list[str]
    """What the rows of a group have in common."""
    elements: list[str]
    left_out: pd.DataFrame
    notes: list[str]
    warnings: list[str]

    @property
    def samples(self) -> Samples:
        """The samples of the first encoding; all encodings share the target and the groups."""
        return next(iter(self.encodings_by_name.values())).samples


def build_problem(
    source: Source,
    target: Target,
    *,
    group: str | None,
    encodings: Sequence[str | None],
    grouped: bool,
    seed: int,
    exclude: str | Sequence[str] = (),
    **options: Any,
) -> LearningProblem:
    """Build the features, exclude unusable rows and group related ones."""
    group = source.resolve_header(group) if group else source.group
    if group == target.header:
        raise InputError(f"`{group}` is both target and group.", "Name another with `group=`.")
    excluded_headers = [target.header, group, *resolve_headers(source, exclude)]
    if len(target.censoring):  # a run keeps the target's bounds in these columns
        excluded_headers += [f"{target.header}_min", f"{target.header}_max"]
    matrices = [
        build_features(
            source,
            exclude=excluded_headers,
            encoding=encoding,
            targets=[target.recorded],
            **options,
        )
        for encoding in encodings or [None]
    ]
    first = matrices[0]
    reasons = {row: ("no readable material", reason) for row, reason in first.excluded_rows.items()}
    reasons |= {
        row: ("the row cannot be read", reason) for row, reason in source.unparsed_cells.items()
    }
    reasons |= {row: (reason, "") for row, reason in target.excluded_rows.items()}
    empty_rows = first.frame.index[first.frame.isna().all(axis=1)]
    reasons |= {row: ("no feature has a value", "") for row in empty_rows if row not in reasons}
    values = target.values.drop(index=list(reasons), errors="ignore")
    if values.nunique() < 2:
        content = f"only `{values.iloc[0]}`" if len(values) else "no value"
        problem = f"The target `{target.header}` has {content} in the usable rows."
        raise InputError(problem, "There is nothing to learn.", source.name)
    groups = RowGroups(np.arange(len(values)), [])
    if grouped:
        groups = group_related_rows(
            source, replace(first, frame=first.frame.loc[values.index]), group
        )
    _check_groups(source, groups)
    codes, classes = groups.codes, []
    if target.task == "classification":
        is_single_group = pd.Series(codes, values.index).groupby(values).transform("nunique") < 2
        reason = "its class cannot be on both sides of a split"
        reasons |= {
            row: (reason, f"Class `{label}`.") for row, label in values[is_single_group].items()
        }
        values, codes = values[~is_single_group], codes[~is_single_group]
        classes = _list_classes(source, target, values)
        _check_groups(source, replace(groups, codes=codes))
    target_values = pd.Index(classes).get_indexer(values) if classes else values.to_numpy(float)
    samples = Samples(np.empty(0), target_values, codes, len(classes), seed=seed)
    if (censoring := target.censoring.reindex(values.index, fill_value=0)).any():
        samples = replace(samples, censoring=censoring.to_numpy())
    left_out = pd.DataFrame(
        [(row, *reasons[row]) for row in sorted(reasons)], columns=["row", "reason", "detail"]
    )
    return LearningProblem(
        source,
        target,
        values.index,
        classes,
        {
            features.spec.encoding: _select_samples(features, values.index, samples)
            for features in matrices
        },
        groups.shared,
        _list_elements(source, first, values.index),
        left_out,
        list(
            dict.fromkeys([*target.notes, *(note for matrix in matrices for note in matrix.notes)])
        ),
        first.warnings,
    )


def choose_target_scale(problem: LearningProblem, train: np.ndarray) -> LearningProblem:
    """Return `problem` with the logarithm as its target if the rows `train` span decades."""
    target = problem.target
    if problem.classes or target.values.min() <= 0:
        return problem
    if not spans_decades(pd.Series(problem.samples.target[train])):
        return problem
    logarithms = np.log10(problem.samples.target)
    note = f"`{target.header}` spans over three decades, so its logarithm is learned."
    return replace(
        problem,
        target=replace(target, values=np.log10(target.values), log=True),
        encodings_by_name={
            name: replace(encoded, samples=replace(encoded.samples, target=logarithms))
            for name, encoded in problem.encodings_by_name.items()
        },
        notes=[note, *problem.notes],
    )


def _select_samples(features: FeatureMatrix, rows: pd.Index, samples: Samples) -> EncodedSamples:
    values = features.frame.to_numpy().take(features.frame.index.get_indexer(rows), axis=0)
    samples = replace(
        samples,
        values=values,
        element_column_count=features.element_column_count,
        descriptor_count=features.descriptor_count,
    )
    return EncodedSamples(features.spec, list(features.frame.columns), samples)


def _list_elements(source: Source, features: FeatureMatrix, rows: pd.Index) -> list[str]:
    if not (compositions := features.compositions):
        return []
    used = np.unique(compositions.codes[source.frame.index.get_indexer(rows)])
    return np.compress((compositions.amounts > 0)[used].any(axis=0), compositions.symbols).tolist()


def _check_groups(source: Source, groups: RowGroups) -> None:
    group_count, row_count = len(np.unique(groups.codes)), len(groups.codes)
    if group_count >= MIN_GROUP_COUNT:
        return
    problem = f"Only {format_count(row_count, 'row')} can be used."
    remedy = f"Training and testing need {MIN_GROUP_COUNT} unrelated rows at the very least."
    if group_count < row_count:
        related = " or ".join(groups.shared)
        count_text = format_count(group_count, "group")
        problem = f"Rows that share {related} stay together, which makes {count_text}."
        remedy += ' Add rows, name a finer `group=`, or accept optimistic scores: `split="random"`.'
    raise InputError(problem, remedy, source.name)


def _list_classes(source: Source, target: Target, labels: pd.Series) -> list[str]:
    """Return the classes in natural order, with 2 before 10, and validate their count."""
    classes = sorted(labels.unique(), key=lambda label: (label.isdigit() and len(label), label))
    if len(classes) < 2:
        problem = f"Fewer than two classes of `{target.header}` have two unrelated rows."
        raise InputError(problem, "Add rows, or merge the rare classes.", source.name)
    if len(classes) > MAX_CLASS_COUNT:
        problem = f"`{target.header}` has {len(classes):,} classes; the limit is {MAX_CLASS_COUNT}."
        raise InputError(problem, "Merge some, or pick one with `positive=`.", source.name)
    return classes
