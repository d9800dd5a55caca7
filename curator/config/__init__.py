"""Models of the rule file and its YAML. Nothing here reads a cell."""
