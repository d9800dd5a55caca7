"""Estimators, kernels and scalers."""
