"""The stages that parse a text or a column of texts into `Formula` objects."""
