"""The checks: a table in, findings out. No check changes a table."""
