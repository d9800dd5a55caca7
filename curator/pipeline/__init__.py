"""The order of the stages, and the executor protocol."""
