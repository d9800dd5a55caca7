"""Detection of target leakage: columns from which the target can be computed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from curator.detection.equations.discovery import discover_relations
from curator.source import Source

SAMPLE_SIZE = 2000  # rows examined
MIN_CORRELATION_ROWS = 20  # fewer can rank alike by chance
MAX_RANK_CORRELATION = 0.999  # Spearman; above it a feature is a function of the target
EXCEPTION_FRACTION = 0.03  # of the rows, which may hold a wrong cell and hide a copy
MIN_DISTINCT_VALUES = 10  # with fewer, exceptions and equal values say little
MIN_COPIED_FRACTION = 0.5  # of the target's distinct values, repeated in a column that copies it
MIN_ROWS_PER_VALUE = 10  # rarer values can match one class by chance


class Leak(NamedTuple):
    headers: list[str]
    reason: str


def find_leaks(
    source: Source, columns: pd.DataFrame, target: pd.Series, other_inputs: Sequence[str]
) -> list[Leak]:
    """Return each way in which `columns` determine `target`, whose name is its header.

    Both hold floats for numbers and objects for labels. `other_inputs` are the headers of the
    remaining features, such as the formula, which a declared equation may use.
    """
    target = target.sample(min(len(target), SAMPLE_SIZE), random_state=0)
    columns = columns.loc[target.index]
    is_numeric = target.dtype.kind == "f"
    leaks = list((_find_copies if is_numeric else _find_label_proxies)(columns, target))
    # An equation is followed until none is left, since ZT may come from S and σ or from S²σ.
    while True:
        remaining = columns.drop(columns=[name for leak in leaks for name in leak.headers])
        leak = _find_declared_equation(source, [*remaining, *other_inputs], str(target.name))
        if not leak and is_numeric:
            leak = _find_discovered_equation(remaining.select_dtypes(float), target)
        if not (leak and (inputs := [name for name in leak.headers if name in remaining])):
            return leaks
        outcomes = [name for name in inputs if not is_condition(source, name)]
        leaks.append(Leak(outcomes or inputs, leak.reason))


def is_condition(source: Source, header: str) -> bool:
    """Whether the column is set by the experimenter, as the temperature is, and not measured."""
    return any(
        column.header == header and column.quantity and column.quantity.is_condition
        for column in source.bound_columns
    )


def _find_declared_equation(source: Source, known: list[str], target: str) -> Leak | None:
    """Solve each equation that has one unknown, until the target is known or none is left."""
    derivations = {header: ([header], list[str]()) for header in known}  # inputs and rules
    for name, headers in source.equations * len(source.equations):
        unknown = set(headers) - set(derivations)
        if len(unknown) == 1 and len(set(headers)) > 1:
            earlier = [derivations[header] for header in headers if header in derivations]
            derivations[unknown.pop()] = (
                list(dict.fromkeys(header for inputs, _ in earlier for header in inputs)),
                list(dict.fromkeys([*(rule for _, rules in earlier for rule in rules), name])),
            )
    if target not in derivations:
        return None
    inputs, rules = derivations[target]
    names = " and ".join(f"`{name}`" for name in rules)
    return Leak(inputs, f"The features determine `{target}` through the equation of {names}.")


def _find_discovered_equation(numbers: pd.DataFrame, target: pd.Series) -> Leak | None:
    names = [str(target.name), *numbers.columns]
    relations = discover_relations(np.column_stack([target, numbers])) if len(names) > 1 else []
    for relation in relations:
        if 0 in relation.columns:
            expression = relation.format_expression(names)
            return Leak(
                [names[index] for index in relation.columns if index],
                f"The features determine `{names[0]}`: the rows obey {expression}.",
            )
    return None


def _find_copies(columns: pd.DataFrame, target: pd.Series) -> Iterator[Leak]:
    for name, column in columns.select_dtypes(float).items():
        values, expected = column.dropna(), target[column.notna()]
        if len(values) < MIN_CORRELATION_ROWS or min(values.nunique(), expected.nunique()) < 2:
            continue
        copied_count = expected[values == expected].nunique()
        if copied_count >= max(MIN_COPIED_FRACTION * expected.nunique(), MIN_DISTINCT_VALUES) and (
            (values == expected).mean() > MIN_COPIED_FRACTION
        ):
            yield Leak([name], f"`{name}` repeats `{target.name}` in most rows.")
        elif _is_monotonic(values, expected):
            reason = (
                f"`{name}` ranks the rows as `{target.name}` does, and may be computed from it."
            )
            yield Leak([name], reason)


@np.errstate(all="ignore")
def _is_monotonic(values: pd.Series, target: pd.Series) -> bool:
    """Whether `values` rank the rows as `target` does, but for EXCEPTION_FRACTION of them."""
    ranks, target_ranks = values.rank(), target.rank()
    correlation = ranks.corr(target_ranks)
    if min(values.nunique(), target.nunique()) < MIN_DISTINCT_VALUES:
        return abs(correlation) > MAX_RANK_CORRELATION
    distances = (values.rank(ascending=bool(correlation > 0)) - target_ranks).abs()
    kept = distances.nsmallest(len(values) - int(EXCEPTION_FRACTION * len(values))).index
    return abs(values[kept].rank().corr(target[kept].rank())) > MAX_RANK_CORRELATION


def _find_label_proxies(columns: pd.DataFrame, target: pd.Series) -> Iterator[Leak]:
    for name, column in columns.items():
        values, labels = column.dropna(), target[column.notna()]
        if labels.nunique() < 2 or (labels.groupby(values).nunique() > 1).any():
            continue
        if values.nunique() <= len(values) / MIN_ROWS_PER_VALUE:
            yield Leak([name], f"Each value of `{name}` belongs to one class of `{target.name}`.")
        elif values.dtype.kind == "f" and labels.value_counts().iloc[1] >= MIN_ROWS_PER_VALUE:
            ordered = labels[values.sort_values().index].to_numpy()
            if (ordered[1:] != ordered[:-1]).sum() < labels.nunique():
                yield Leak([name], f"The classes of `{target.name}` are ranges of `{name}`.")
