"""Reading and writing tables, and output directories."""
