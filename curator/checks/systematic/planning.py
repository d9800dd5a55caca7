"""The order of the checks for systematic errors in the `sample` stage."""

from curator.checks.base import Check
from curator.checks.systematic.column_patterns import ColumnPatternCheck
from curator.checks.systematic.residual_patterns import ResidualPatternCheck
from curator.checks.systematic.reversed_families import ReversedFamilyCheck
from curator.checks.systematic.shifted_rows import ShiftedRowCheck
from curator.checks.systematic.swapped_columns import SwappedColumnCheck


def plan_systematic_checks() -> list[Check]:
    """Return the checks, with those whose hypothesis explains more cells of a row first."""
    return [
        ShiftedRowCheck(),
        SwappedColumnCheck(),
        ResidualPatternCheck(),
        ColumnPatternCheck(),
        ReversedFamilyCheck(),
    ]
