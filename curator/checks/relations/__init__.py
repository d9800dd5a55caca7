"""Rule kinds that relate columns or rows."""
