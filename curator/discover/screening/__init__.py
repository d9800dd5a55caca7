"""Virtual screening of a compound library with a partial least squares model."""
