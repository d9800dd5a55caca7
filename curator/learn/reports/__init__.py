"""HTML pages and terminal summaries of the learning commands."""
