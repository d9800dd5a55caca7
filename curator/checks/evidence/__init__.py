"""Checks against evidence outside the table: a source passage or a reference table."""
