"""Threads, progress bars and text formatting."""
