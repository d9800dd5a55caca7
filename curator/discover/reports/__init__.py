"""Text summaries, charts and HTML pages of `reduce`, `screen` and `replay`."""
