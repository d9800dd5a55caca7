"""The expression parser: Python syntax, validated against an allow-list and never executed."""

import ast
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, TypeGuard

from pydantic import PlainValidator, WithJsonSchema

from curator.errors import suggest_nearest_choice
from curator.expressions.functions import CONSTANTS, FUNCTIONS

MAX_LENGTH = 10_000  # characters; bounds the parsing time
MAX_DEPTH = 150  # levels; keeps evaluation within Python's recursion limit

_ALLOWED_NODES = (
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.Mod),
    *(ast.UnaryOp, ast.USub, ast.UAdd, ast.Not, ast.BoolOp, ast.And, ast.Or, ast.IfExp),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
    *(ast.Call, ast.Name, ast.Constant, ast.List, ast.Tuple, ast.Load),
)
# Python would fold the micro sign into mu, and has keywords such as `yield` and `lambda`.
_TOKEN = re.compile(
    r"""'[^']*'|"[^"]*"|`(?P<quoted>[^`]*)`|(?<![\w.])(?P<word>[^\W\d]\w*)(?P<call>\s*\()?"""
)
_OPERATOR_HINTS: dict[type, str] = {
    ast.BitXor: "`^` is not a power here. Write `**`.",
    **dict.fromkeys(
        (ast.BitAnd, ast.BitOr, ast.Invert), "Write `and`, `or` and `not` for &, | and ~."
    ),
    **dict.fromkeys((ast.Is, ast.IsNot), "Write `missing(x)` to ask for an empty cell, or `==`."),
}
_KEYWORDS = {"and", "or", "not", "in", "is", "if", "else", "True", "False"}


def is_column(node: ast.AST) -> TypeGuard[ast.Name]:
    """Return whether `node` names a column, not a function or a constant."""
    return hasattr(node, "column")


@dataclass(frozen=True)
class Expression:
    text: str
    tree: ast.expr

    @classmethod
    def parse(cls, text: object) -> Expression:
        """Parse and validate `text`; raise ValueError with a remedy if it is invalid."""
        if not isinstance(text, str):
            raise ValueError("An expression is one line of text. Put it in quotes.")
        if len(text) > MAX_LENGTH:
            raise ValueError(f"The expression is over {MAX_LENGTH:,} characters. Split the rule.")
        names: list[str] = []

        def replace_column_name(token: re.Match[str]) -> str:
            word = token["word"]
            if token["quoted"] is None and (
                not word or token["call"] or word in _KEYWORDS or word in CONSTANTS
            ):
                return token[0]
            names.append(word or token["quoted"].strip())
            return f" _{len(names) - 1} "

        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(f"({_TOKEN.sub(replace_column_name, text)}\n)", mode="eval").body
        except SyntaxError, ValueError, RecursionError, MemoryError:
            raise ValueError(
                f"`{text[:200]}` is not a valid expression. Compare with ==, raise to a power with "
                "**, write 10 eV as quantity(10, 'eV'), and put a header that is not a plain name "
                "in backticks."
            ) from None
        _validate_node(tree, names, 0)
        return cls(text, tree)

    @cached_property
    def columns(self) -> list[str]:
        return list_column_names(self.tree)


def list_column_names(*trees: ast.AST) -> list[str]:
    """List the distinct column names in `trees`, from left to right."""
    nodes = [node for tree in trees for node in ast.walk(tree) if is_column(node)]
    return list(
        dict.fromkeys(node.id for node in sorted(nodes, key=lambda n: (n.lineno, n.col_offset)))
    )


def list_rounded_columns(*trees: ast.AST) -> list[str]:
    """List the column names in `trees` that never occur inside `exact(...)`."""
    calls = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call))
    exact = list_column_names(*(call for call in calls if ast.unparse(call.func) == "exact"))
    return [name for name in list_column_names(*trees) if name not in exact]


def format_expression(node: ast.expr) -> str:
    """Format `node` for display, with `quantity(1, 'eV')` as `1 eV`."""
    text = ast.unparse(node).replace(" ** ", "**")
    return re.sub(r"quantity\(([\d.e+-]+), '([^']*)'\)", r"\1 \2", text)


def _validate_node(node: ast.AST, names: list[str], depth: int) -> None:
    """Raise ValueError for disallowed syntax, and replace placeholders with column `names`."""
    if depth > MAX_DEPTH:
        raise ValueError(f"The expression is nested over {MAX_DEPTH} deep. Split the rule.")
    if type(node) in _OPERATOR_HINTS:
        raise ValueError(_OPERATOR_HINTS[type(node)])
    if not isinstance(node, _ALLOWED_NODES) or (
        isinstance(node, ast.Constant) and not isinstance(node.value, int | float | str)
    ):
        raise ValueError(
            f"Python's `{type(node).__name__}` is not allowed in an expression. Use columns, "
            "numbers, text, arithmetic, comparisons, `and`, `or`, `not` and the listed functions."
        )
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Call):
        function_name = node.func.id if isinstance(node.func, ast.Name) else None
        if function_name is None or re.fullmatch(r"_\d+", function_name):
            raise ValueError(f"Only these functions can be called: {', '.join(FUNCTIONS)}.")
        if function_name not in FUNCTIONS:
            hint = suggest_nearest_choice(function_name, FUNCTIONS)
            raise ValueError(
                f"There is no function `{function_name}`. {hint} "
                "A header with brackets goes in backticks."
            )
        FUNCTIONS[function_name].validate_argument_count(len(node.args))
        children.remove(node.func)
    elif isinstance(node, ast.Name) and node.id not in CONSTANTS:
        if not re.fullmatch(r"_\d+", node.id):
            raise ValueError(f"Put the header `{node.id}` in backticks.")
        vars(node).update(id=names[int(node.id[1:])], column=True)
    for child in children:
        _validate_node(child, names, depth + 1)


ExpressionText = Annotated[
    Expression, PlainValidator(Expression.parse), WithJsonSchema({"type": "string"})
]
