"""Infers each column's role, and its quantity in the catalog."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from curator.config.catalog import Quantity, find_quantity, load_catalog, split_words
from curator.core.schema import BoundColumn, ColumnRole
from curator.tables.numbers import parse_plain_numbers

_UNCERTAINTY_WORDS = frozenset(
    {"uncertainty", "uncertainties", "unc", "err", "error", "errors", "esd", "sd", "std", "stdev"}
    | {"stddev", "stderr", "rsd", "rmse", "mae", "aad", "deviation"}
)
_UNCERTAINTY_SIGN = re.compile(r"^\W*(?:±|\+/-)|(?:±|\+/-)\W*$|(?<![\w.])[12] ?(?:σ|s[de])\b")
_NAME_WORDS = frozenset(
    {"name", "names", "chemical", "compound", "substance", "species", "material", "mineral"}
    | {"molecule", "solvent", "element", "abbrv", "abbreviation", "synonym", "fluid", "component"}
)
_SERIAL_NUMBER = re.compile(r"(?:number|index|[\W_](?:no|nr|num)\.?)$", re.IGNORECASE)
_MIN_SERIAL_FRACTION = 0.9  # of the values, which are distinct integers
_COEFFICIENT = re.compile(r"coef|param|antoine|wagner|(?<![a-z])(?:fit|poly)(?![a-z])", re.I)
# `a0`, `B`, `c1.e` or `LIQVISC3`: a stem, and the index of a term in a fitted equation.
_NUMBERED_TERM = re.compile(r"(?P<stem>[^\W\d]+?)[_ ]?(?P<index>\d)(?:\.[a-z]+)?")
_LETTERED_TERM = re.compile(r"(?P<stem>|[A-Z]{2,}|\w+[_ ]|\w*[a-z](?=[A-H]))(?P<index>[A-Ha-h])")
_MIN_TERM_COUNT = 3  # columns of one stem with consecutive indices
_TERM_STEMS = frozenset("abcdefgkABCDEFGK")
_FEATURE_STEM = re.compile(r".|(?i:pc|feature|descriptor|sample|run|trial|rep\w*|test|fold)")
_MIN_CELL_LENGTH, _MAX_CELL_LENGTH = 0.2, 2000  # a lattice constant in nm, Å or pm
_MAX_AXIS_RATIO = 10  # between the medians of a, b and c
_MIN_PLAUSIBLE_FRACTION = 0.8  # of the values, for a, b and c to be lattice constants


def assign_column_roles(columns: Sequence[BoundColumn]) -> None:
    """Set `role` and `quantity` on `columns`, whose types are already bound."""
    unnamed = []
    for column in columns:
        column.role = _infer_role(column)
        if column.is_numeric and column.role in ("quantity", "identifier"):
            column.quantity = _find_column_quantity(column)
        if column.role == "quantity" and not (column.quantity or column.spec or column.unit):
            if _is_serial_number(column):
                column.role = "identifier"
            else:
                unnamed.append(column)
    for column in _find_lattice_constants(unnamed):
        column.quantity = load_catalog()["lattice_constant"]
    for column in _find_coefficients([column for column in unnamed if not column.quantity]):
        column.role = "coefficient"


def _infer_role(column: BoundColumn) -> ColumnRole:
    if column.is_identifier:
        return "identifier"
    if column.type == "formula":
        return "formula"
    words = split_words(column.header)
    if column.is_numeric:
        is_uncertainty = not _UNCERTAINTY_WORDS.isdisjoint(words) or _UNCERTAINTY_SIGN.search(
            column.header
        )
        return "uncertainty" if is_uncertainty else "quantity"
    if words and words[-1] in _NAME_WORDS and column.type != "bool":
        return "name"
    return "text" if column.type == "text" else "category"


def _is_serial_number(column: BoundColumn) -> bool:
    """Whether a header such as `DIPPR Number` heads integers that are nearly all distinct."""
    if not _SERIAL_NUMBER.search(column.label):
        return False
    values = parse_plain_numbers(column.examples, column.decimal_comma).values
    values = values[np.isfinite(values)]
    return len(np.unique(values[values % 1 == 0])) > _MIN_SERIAL_FRACTION * len(values)


def _find_column_quantity(column: BoundColumn) -> Quantity | None:
    if column.spec and column.spec.quantity:
        return load_catalog()[column.spec.quantity]
    names = [column.header] if column.name is None else [column.name, column.header]
    return next(filter(None, (find_quantity(name, column.unit) for name in names)), None)


def _find_lattice_constants(columns: Sequence[BoundColumn]) -> list[BoundColumn]:
    """Return the columns `a`, `c` and perhaps `b`, if their values can be the axes of a cell."""
    axes = {column.label: column for column in columns if column.label in tuple("abcd")}
    if "d" in axes or not {"a", "c"} <= axes.keys():
        return []
    medians = []
    for column in axes.values():
        values = parse_plain_numbers(column.examples, column.decimal_comma).values
        values = values[np.isfinite(values)]
        is_plausible = (values > _MIN_CELL_LENGTH) & (values < _MAX_CELL_LENGTH)
        if is_plausible.sum() <= _MIN_PLAUSIBLE_FRACTION * len(values):
            return []
        medians.append(np.median(values))
    return list(axes.values()) if max(medians) < _MAX_AXIS_RATIO * min(medians) else []


def _find_coefficients(columns: Sequence[BoundColumn]) -> list[BoundColumn]:
    """Return the columns whose headers name or enumerate the terms of a fitted equation."""
    coefficients = [column for column in columns if _COEFFICIENT.search(column.header)]
    for pattern in (_NUMBERED_TERM, _LETTERED_TERM):
        families: dict[str, dict[int, BoundColumn]] = defaultdict(dict)
        for column in columns:
            if match := pattern.fullmatch(column.label):
                families[match["stem"]][ord(match["index"])] = column
        for stem, terms in families.items():
            # `x1`, `x2` and `x3` are features or fractions.
            is_term_stem = (
                pattern is _LETTERED_TERM
                or stem in _TERM_STEMS
                or not (stem.islower() or stem.istitle() or _FEATURE_STEM.fullmatch(stem))
            )
            first = min(terms)
            if (
                is_term_stem
                and chr(first) in "01aA"
                and all(first + offset in terms for offset in range(_MIN_TERM_COUNT))
            ):
                coefficients += terms.values()
    if any(len(column.label) <= len("a1") for column in coefficients):
        # The remaining terms of the equation: `c` beside `a1` to `a4`.
        coefficients += [
            column for column in columns if re.fullmatch(r"[a-f]\d?(?:\.[a-z]+)?", column.label)
        ]
    return coefficients
