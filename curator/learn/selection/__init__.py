"""Splits, hyperparameter search, scores and model comparison."""
