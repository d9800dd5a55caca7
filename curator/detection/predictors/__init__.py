"""Predictors of one column from the rest of the table."""
