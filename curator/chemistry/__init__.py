"""Chemical formulas as people write them, element data, space groups and charge balance."""

from curator.chemistry.parser.api import parse_formula
from curator.chemistry.parser.column import (
    build_composition_matrix,
    check_curated_formulas,
    fit_column_context,
    is_formula_column,
    parse_formula_column,
)
from curator.chemistry.parser.formatting import format_formula
from curator.chemistry.parser.formula import Formula
from curator.chemistry.syntax.context import NO_CONTEXT, FormulaContext
from curator.chemistry.syntax.errors import REASONS
from curator.chemistry.syntax.state import Fix

__all__ = [
    "NO_CONTEXT",
    "REASONS",
    "Fix",
    "Formula",
    "FormulaContext",
    "build_composition_matrix",
    "check_curated_formulas",
    "fit_column_context",
    "format_formula",
    "is_formula_column",
    "parse_formula",
    "parse_formula_column",
]
