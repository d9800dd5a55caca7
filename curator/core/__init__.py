"""Findings, the bound schema and the dataset that checks read."""
