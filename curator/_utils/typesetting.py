"""Expressions written as a paper would: `S**2 * sigma * T / kappa` as S²σT/κ."""

import ast
import re
import unicodedata
from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

from curator._utils.text import round_number

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi "
    "psi omega"
)
_GREEK_LETTERS = {
    spelling: unicodedata.lookup(f"GREEK {case} LETTER {name.replace('lambda', 'lamda')}")
    for name in _GREEK_NAMES.split()
    for spelling, case in ((name, "SMALL"), (name.title(), "CAPITAL"))
}
_SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_MAX_SYMBOL_LENGTH = 3  # characters; a longer name is a word
_CONSTANT_DIGITS = 6  # significant digits
_OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Eq: "=", ast.NotEq: "≠", ast.Lt: "<", ast.LtE: "≤", ast.Gt: ">", ast.GtE: "≥"},
    **{ast.In: "in", ast.NotIn: "not in", ast.And: "and", ast.Or: "or"},
    **{ast.Add: "+", ast.Sub: "−"},
}


class _Precedence(IntEnum):
    CONDITION, OR, AND, COMPARISON, SUM, QUOTIENT, PRODUCT, POWER, ATOM = range(9)


class _Text(NamedTuple):
    text: str
    precedence: _Precedence = _Precedence.ATOM
    is_letters: bool = False  # one-letter factors only, which need no multiplication sign

    def enclose(self, min_precedence: int) -> str:
        return self.text if self.precedence >= min_precedence else f"({self.text})"


def typeset_symbol(name: str) -> str | None:
    """Return `name` as a symbol (σ for `sigma`, C₁₁ for `C11`), or None if it is a word."""
    if match := re.fullmatch(r"([^\W\d_]+)(\d*)", name):
        letters = _GREEK_LETTERS.get(match[1], match[1])
        if len(letters) == 1:
            return letters + match[2].translate(_SUBSCRIPTS)
    return name if len(name) <= _MAX_SYMBOL_LENGTH else None


def typeset_expression(node: ast.expr, labels: Mapping[str, str]) -> str:
    """Write the expression `node` for a reader. `labels` gives the text for each name in it.

    >>> tree = ast.parse("S**2 * sigma * T / kappa", mode="eval").body
    >>> typeset_expression(tree, {"kappa": "conductivity"})
    'S²σT/conductivity'
    """
    return _Typesetter(labels).write_node(node).text


class _Typesetter(NamedTuple):
    labels: Mapping[str, str]

    def write_node(self, node: ast.expr) -> _Text:
        match node:
            case ast.Name(name):
                text = self.labels.get(name) or typeset_symbol(name) or name
                is_letter = bool(re.fullmatch(r"[^\W\d_][₀-₉]*", text))
                is_one_word = not re.search(r"[\s/+-]", text)
                return _Text(
                    text, _Precedence.ATOM if is_one_word else _Precedence.POWER, is_letter
                )
            case ast.Constant(int() | float() as value) if not isinstance(value, bool):
                return _Text(round_number(value, _CONSTANT_DIGITS).replace("-", "−"))
            case ast.BinOp():
                return self._write_arithmetic(node)
            case ast.UnaryOp(ast.Not(), operand):
                text = self.write_node(operand).enclose(_Precedence.SUM)
                return _Text(f"not {text}", _Precedence.COMPARISON)
            case ast.UnaryOp(operator, operand):
                text = self.write_node(operand).enclose(_Precedence.QUOTIENT)
                return _Text(
                    f"{'−' if isinstance(operator, ast.USub) else '+'}{text}", _Precedence.SUM
                )
            case ast.Compare(left, operators, comparators):
                first, *others = (
                    self.write_node(side).enclose(_Precedence.SUM) for side in (left, *comparators)
                )
                pairs = zip(operators, others, strict=True)
                text = "".join(f" {_OPERATORS[type(sign)]} {side}" for sign, side in pairs)
                return _Text(first + text, _Precedence.COMPARISON)
            case ast.BoolOp(operator, values):
                parts = (self.write_node(value).enclose(_Precedence.COMPARISON) for value in values)
                return _Text(f" {_OPERATORS[type(operator)]} ".join(parts), _Precedence.OR)
            case ast.IfExp(test, body, orelse):
                texts = (self.write_node(part).text for part in (body, test, orelse))
                return _Text("{} if {}, else {}".format(*texts), _Precedence.CONDITION)
            case ast.Call(ast.Name(name), arguments):
                return self._write_call(name, arguments)
            case ast.List(items) | ast.Tuple(items):
                return _Text(f"{{{', '.join(self.write_node(item).text for item in items)}}}")
        return _Text(ast.unparse(node))

    def _write_arithmetic(self, node: ast.BinOp) -> _Text:
        left, right = self.write_node(node.left), self.write_node(node.right)
        match node.op:
            case ast.Pow():
                is_integer = re.fullmatch(r"−?\d+", right.text)
                exponent = (
                    right.text.replace("−", "-").translate(_SUPERSCRIPTS)
                    if is_integer
                    else f"^{right.enclose(_Precedence.ATOM)}"
                )
                is_letter = left.is_letters and left.precedence == _Precedence.ATOM
                text = left.enclose(_Precedence.ATOM) + exponent
                return _Text(text, _Precedence.POWER, is_letter and bool(is_integer))
            case ast.Mult():
                has_coefficient = bool(re.fullmatch(r"[\d.]+", left.text))
                # A coefficient can only lead: `a * (2 * b)` is not a2b.
                is_joined = right.is_letters and not right.text[0].isdigit()
                is_joined &= left.is_letters or has_coefficient
                factors = left.enclose(_Precedence.PRODUCT), right.enclose(_Precedence.PRODUCT)
                return _Text(
                    ("" if is_joined else " × ").join(factors), _Precedence.PRODUCT, is_joined
                )
            case ast.Div():
                parts = left.enclose(_Precedence.QUOTIENT), right.enclose(_Precedence.POWER)
                sign = " / " if " " in "".join(parts) else "/"
                return _Text(sign.join(parts), _Precedence.QUOTIENT)
            case ast.Mod():
                parts = left.enclose(_Precedence.POWER), right.enclose(_Precedence.POWER)
                return _Text(" mod ".join(parts), _Precedence.SUM)
        text = f"{left.enclose(_Precedence.SUM)} {_OPERATORS[type(node.op)]} "
        return _Text(text + right.enclose(_Precedence.QUOTIENT), _Precedence.SUM)

    def _write_call(self, name: str, arguments: list[ast.expr]) -> _Text:
        texts = [self.write_node(argument) for argument in arguments]
        match name, arguments:
            case "exact", [_]:
                return texts[0]
            case "abs", [_]:
                return _Text(f"|{texts[0].text}|")
            case "sqrt", [_]:
                return _Text(f"√{texts[0].enclose(_Precedence.ATOM)}", _Precedence.POWER)
            case "quantity", [_, ast.Constant(str(unit))]:
                text = f"{texts[0].enclose(_Precedence.ATOM)} {unit.replace('**', '^')}"
                unit_power = r"\^(-?\d+)(?![\d.])"
                text = re.sub(unit_power, lambda match: match[1].translate(_SUPERSCRIPTS), text)
                return _Text(text, _Precedence.SUM)
            case "default", _:
                alternatives = (text.enclose(_Precedence.SUM) for text in texts)
                return _Text(f"({', or else '.join(alternatives)})")
        name = {"log": "ln", "log10": "log₁₀"}.get(name, name.replace("_", " "))
        return _Text(f"{name}({', '.join(text.text for text in texts)})")
