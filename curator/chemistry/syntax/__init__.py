"""The grammar, vocabulary and notations of formulas, and the state shared by parsing stages."""
