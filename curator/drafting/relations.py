"""Drafting of rules between columns: discovered equations and strong rank correlations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from curator._utils.text import format_count
from curator.checks.relations.equations import EquationRule
from curator.config.rule_spec import Tolerance
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn
from curator.detection.equations.discovery import Relation, discover_relations
from curator.detection.equations.equation import Term
from curator.drafting.yaml_entries import DraftEntry, format_examples
from curator.expressions.quantities import ExpressionTypeError
from curator.expressions.scope import Scope

_MIN_CORRELATION = 0.9  # absolute Spearman coefficient worth proposing as a rule
_MAX_CORRELATION_COUNT = 8  # rules, to keep the draft short
_MAX_CORRELATION_ROWS = 2000  # bounds the time of the correlation matrix
_MAX_CORRELATION_COLUMNS = 200  # likewise
_MIN_PAIRED_ROWS = 20  # rows with both values; fewer correlate by chance
_MAX_MODE_FRACTION = 0.5  # of a column's cells, that may hold its most frequent value
_MAX_LISTED_EXCEPTIONS = 10  # row numbers in one comment
_MIN_SUPPORT_FRACTION = 0.98  # of the rows that supported the search, that the rule must pass


def draft_relations(dataset: Dataset, columns: Sequence[BoundColumn]) -> Iterator[DraftEntry]:
    """Yield a rule entry for each equation and strong correlation among `columns`."""
    if len(columns) < 2:
        return
    values = np.column_stack([dataset.get_values(column) for column in columns])
    values = np.where(np.isfinite(values), values, np.nan)
    resolutions = np.column_stack([dataset.get_resolutions(column) for column in columns])
    relations = discover_relations(values, resolutions)
    used_names: set[str] = set()
    target_counts = Counter(relation.columns[0] for relation in relations)
    for relation in relations:
        has_shared_target = target_counts[relation.columns[0]] > 1
        oriented = _solve_for_last_column(relation) if has_shared_target else relation
        if entry := _draft_equation(oriented, dataset, columns):
            while entry.name in used_names:
                entry.name += "-again"
            used_names.add(entry.name)
            yield entry
    yield from _draft_correlations(values, columns, [relation.columns for relation in relations])


def _solve_for_last_column(relation: Relation) -> Relation:
    """Rearrange a product for its last column, because tables put a result after its inputs."""
    equation, last_index = relation.equation, max(relation.columns)
    term, *other_terms = equation.terms
    is_product = equation.form == "sum" and not other_terms
    if not is_product or relation.absolute or (last_index, 1) not in term.factors:
        return relation
    inverse_factors = [(index, -power) for index, power in term.factors if index != last_index]
    solved = Term(1 / term.coefficient, ((equation.target, 1.0), *inverse_factors))
    return replace(relation, equation=replace(equation, target=last_index, terms=(solved,)))


def _draft_equation(
    relation: Relation, dataset: Dataset, columns: Sequence[BoundColumn]
) -> DraftEntry | None:
    """Return an entry with the first expression of `relation` that the evaluator confirms."""
    tolerance = str(Tolerance(relation.absolute, relation.relative))
    for check in _iter_expressions(relation, columns):
        keys = {"check": check} | ({"tolerance": tolerance} if tolerance else {})
        name = f"{columns[relation.columns[0]].name}-equation"
        try:
            holds, fails = EquationRule.model_validate({"name": name, **keys}).evaluate_rows(
                Scope(dataset)
            )
        except ExpressionTypeError:
            continue
        if holds.sum() >= _MIN_SUPPORT_FRACTION * relation.support:
            note = f"Holds in {holds.sum():,} of {format_count((holds | fails).sum(), 'row')}."
            exceptions = format_examples(dataset.row_numbers[fails], _MAX_LISTED_EXCEPTIONS)
            comments = [note, f"Exceptions: {exceptions}."] if exceptions else [note]
            return DraftEntry(name, keys | {"on_fail": "flag"}, comments)
    return None


def _iter_expressions(relation: Relation, columns: Sequence[BoundColumn]) -> Iterator[str]:
    """Yield candidate expressions for `relation`, simplest first.

    The search ignores units, so a coefficient may be a unit conversion or have a unit itself.
    """
    equation, names = relation.equation, [str(column.name) for column in columns]
    if any(columns[index].unit for index in equation.columns):
        unit_terms = (
            term._replace(coefficient=np.sign(term.coefficient)) for term in equation.terms
        )
        if all(term.factors for term in equation.terms):
            yield replace(equation, terms=tuple(unit_terms)).format_expression(names)
    yield equation.format_expression(names)
    magnitudes = [
        f"in_unit({column.name}, {column.unit.text!r})" if column.unit else str(column.name)
        for column in columns
    ]
    left, right = columns[equation.target], equation.format_right_side(magnitudes)
    yield f"{left.name} == " + (f"quantity({right}, {left.unit.text!r})" if left.unit else right)


def _draft_correlations(
    values: np.ndarray, columns: Sequence[BoundColumn], equation_indices: list[tuple[int, ...]]
) -> Iterator[DraftEntry]:
    """Yield the strongest pairs that no equation or stronger pair already connects."""
    stride = len(values) // _MAX_CORRELATION_ROWS + 1
    frame = pd.DataFrame(values[::stride, :_MAX_CORRELATION_COLUMNS])
    # Two columns that are mostly zero in the same rows have a spurious rank correlation.
    mode_fractions = [frame[index].value_counts(normalize=True).max() for index in frame]
    varying_indices = frame.columns[np.less(mode_fractions, _MAX_MODE_FRACTION)]
    rho = frame[varying_indices].corr("spearman", min_periods=_MIN_PAIRED_ROWS)
    components = {index: {index} for index in range(len(columns))}

    def merge_components(indices: Sequence[int]) -> None:
        merged = set().union(*(components[index] for index in indices))
        components.update(dict.fromkeys(merged, merged))

    for indices in equation_indices:
        merge_components(indices)
    pairs = [
        pair for pair in combinations(varying_indices, 2) if abs(rho.at[pair]) >= _MIN_CORRELATION
    ]
    rule_count = 0
    for pair in sorted(pairs, key=lambda pair: -abs(rho.at[pair])):
        if pair[1] not in components[pair[0]] and rule_count < _MAX_CORRELATION_COUNT:
            merge_components(pair)
            rule_count += 1
            names = [str(columns[index].name) for index in pair]
            infix, sign = ("-with-", "positive") if rho.at[pair] > 0 else ("-against-", "negative")
            keys = {"correlation": names, "expect": sign, "method": "spearman"}
            comment = f"Rank correlation {rho.at[pair]:.2f}. Keep it if there is a reason for it."
            yield DraftEntry(infix.join(names), keys, [comment])
