"""What the name of a substance implies about its formula."""
