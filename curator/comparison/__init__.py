"""Comparison of two versions of a table: `curator diff` and `curator check --baseline`."""
