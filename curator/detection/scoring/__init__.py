"""Error probabilities of cells, from the predictions for them."""
