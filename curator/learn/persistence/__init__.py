"""The stored model, its file format and migrations."""
