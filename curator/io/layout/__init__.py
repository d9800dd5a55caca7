"""Detection of header rows, data rows and the other lines of a file."""
