"""Checks of single cells: type, range, spelling and formula."""
