"""Speed and accuracy measurements, each beside its peers in one run."""
