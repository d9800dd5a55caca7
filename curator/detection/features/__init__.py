"""Feature arrays, scales and groupings for the predictors."""
