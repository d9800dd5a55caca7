"""Checks for systematic errors, which affect many cells in the same way."""
