"""Decisions, the run summary, output tables and undo."""
