"""Checks of chemistry across columns, each applied only where most rows satisfy it."""
