"""Discovery of the equations that nearly all rows obey."""
