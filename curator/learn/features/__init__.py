"""Features from formulas, structures and other columns."""
