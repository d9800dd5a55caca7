"""The report of a run: its findings, the table as a whole, and a place to decide."""
