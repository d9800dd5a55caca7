"""Error localization and repair for rows that fail equations."""
