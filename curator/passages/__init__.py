"""Reads prose: the numbers, properties and materials in a passage, and which belong together."""
