"""The parser, functions and evaluator of rule expressions."""
