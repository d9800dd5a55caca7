"""Checks of identifiers: their format, their pattern and the substances that they name."""
