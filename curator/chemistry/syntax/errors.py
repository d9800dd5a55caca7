"""The reason codes and exceptions for rejected formulas."""

REASONS = {
    "missing": "is empty or marks a missing value",
    "words": "is not a chemical formula or a known name",
    "no_fixed_formula": "names a material that has no single formula",
    "variable": "has an amount or an element that is not given",
    "range": "gives a range of amounts, not one compound",
    "ion": "is an ion or an oxidation state, not a neutral material",
    "shared_site": "has elements that share a site in an unstated ratio",
    "ambiguous": "has no reading that clearly wins",
    "syntax": "cannot be read as a formula",
    "too_long": "is too long or too deeply nested for a formula",
}


class FormulaParseError(Exception):
    """Raised by any parsing stage and converted to a rejected Formula."""

    def __init__(self, reason: str, detail: str = "", suggestion: str | None = None) -> None:
        self.reason, self.detail, self.suggestion = reason, detail, suggestion


class UndecidedFormulaError(FormulaParseError):
    """The text is a material with two interpretations. A table keeps its row, with a warning."""

    def __init__(self, detail: str, suggestion: str | None = None) -> None:
        super().__init__("ambiguous", detail, suggestion)
