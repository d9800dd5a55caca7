"""Bayesian optimization over a finite set of candidates."""
