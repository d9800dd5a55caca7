"""Tables and columns in memory, number parsing and units."""
