"""Substitution of variables with stated values: `Li1-xCoO2 (x = 0.4)`, `LiMPO4, M = Fe`."""

import re
from fractions import Fraction

from curator.chemistry.compositions import format_amount
from curator.chemistry.elements import SYMBOLS
from curator.chemistry.syntax.errors import FormulaParseError
from curator.chemistry.syntax.grammar import NUMBER

_NAME = r"[a-zδ]|RE|Ln|TM|Me|[AMXR]"
_FORMULA_WITH_ASSIGNMENTS = re.compile(
    rf"(.+?)(?: ?[,;:] ?| | ?(?=[(\[]))[(\[]? ?(?:(?:with|where|for|at) )?((?:{_NAME}) ?=.*?)[)\]]?"
)
_ASSIGNMENT = re.compile(rf"((?:(?:{_NAME}) ?= ?)+)({NUMBER}|[A-Z][a-z]?)(?: ?[,;] ?| and | |$)")
_TWO_LETTERS = "|".join(symbol for symbol in SYMBOLS if len(symbol) == 2)
_ANION = r"(?:[OFSIN]|Cl|Br|Se|Te|\))"
_MAX_DENOMINATOR = 24  # an amount with a larger one is written as a decimal


def substitute_variables(text: str) -> str:
    """Return the formula with its stated values; raise unless each variable has exactly one."""
    if not (statement := _FORMULA_WITH_ASSIGNMENTS.fullmatch(text)):
        return text
    if re.search(r"\d{20}", text):
        raise FormulaParseError("syntax", "an amount is too long")
    formula, values = statement[1], _parse_assignments(statement[2])
    for name, value in values.items():
        if not re.search(re.escape(name), re.sub(_TWO_LETTERS, "", formula)):
            raise FormulaParseError("variable", f"{name} has a value but is not in the formula")
        if value in SYMBOLS:
            formula = re.sub(rf"({_TWO_LETTERS})|{name}", rf"\1{{{name}}}", formula)
            formula = re.sub(rf"({_TWO_LETTERS})\{{{name}\}}", r"\1", formula)
            formula = formula.replace(f"{{{name}}}", value)
    numbers = {name: Fraction(value) for name, value in values.items() if value not in SYMBOLS}
    return _evaluate_amounts(formula, numbers) if numbers else formula


def _parse_assignments(assignments: str) -> dict[str, str]:
    values: dict[str, str] = {}
    position = 0
    while match := _ASSIGNMENT.match(assignments, position):
        names = re.findall(_NAME, match[1])
        if values.keys() & names or not (match[2] in SYMBOLS or match[2][0].isdigit()):
            break
        values |= dict.fromkeys(names, match[2])
        position = match.end()
    if position < len(assignments):
        raise FormulaParseError(
            "range" if re.search(r"\d ?(?:-|to|,) ?\d", assignments) else "variable"
        )
    return values


def _evaluate_amounts(formula: str, values: dict[str, Fraction]) -> str:
    """Replace each linear expression in `formula`, such as `1-x`, with its value."""
    variable = f"(?:{'|'.join(values)})"
    term = rf"(?:(?:{NUMBER})?{variable}(?:/[1-9]\d*)?|{NUMBER})"
    expression = rf"{term}(?:[+-]{term})*"

    def evaluate_match(match: re.Match[str]) -> str:
        source = match[0].strip("()")
        if match[1] or not re.search(variable, source):
            return match[0]
        total = Fraction()
        parts = rf"([+-]?)(?=[^+-])({NUMBER})?({variable})?(?:/(\d+))?"
        for sign, number, name, divisor in re.findall(parts, source):
            total += Fraction(sign + (number or "1")) * values.get(name, 1) / int(divisor or 1)
        if total < 0:
            raise FormulaParseError("variable", f"`{source}` would be negative")
        decimal = format_amount(float(total))
        is_decimal = Fraction(decimal) == total or total.denominator > _MAX_DENOMINATOR
        return decimal if is_decimal else str(total)

    formula = formula.replace(" ", "")
    # In `(1-x)BiFeO3-xBaTiO3` the second dash joins two compounds; in `Li1-xCoO2` it subtracts.
    separator = rf"(?<=[A-Za-z0-9)])({_ANION}[\d.]*)-(?=(?:{term}|\({expression}\))[A-Z(\[])"
    if re.match(rf"{expression}|\({expression}\)", formula):
        formula = re.sub(separator, r"\1 -", formula)
    elif re.search(rf"{separator}{term}(?:[A-Z][a-z]?[\d.]*)+(?<![xyz]){_ANION}[\d.]*$", formula):
        raise FormulaParseError("ambiguous", "the dash may subtract or join two compounds")
    pattern = rf"({_TWO_LETTERS})|\({expression}\)|{expression}"
    return re.sub(pattern, evaluate_match, formula).replace(" ", "")
