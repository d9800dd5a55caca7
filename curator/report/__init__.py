"""The terminal summary and the HTML pages."""
