"""Simplification of an expression for a table that lacks some of its optional columns."""

import ast
import copy
from collections.abc import Collection

from curator.expressions.parser import Expression, format_expression, list_column_names


def remove_absent_columns(expression: Expression, absent: Collection[str]) -> Expression:
    """Drop `absent` columns from `default(...)` and make `missing(...)` of them True.

    Other references to them remain.
    """
    if set(absent).isdisjoint(expression.columns):
        return expression
    tree = _AbsentColumnPruner(set(absent)).visit(copy.deepcopy(expression.tree))
    return Expression(format_expression(tree), tree)


class _AbsentColumnPruner(ast.NodeTransformer):
    def __init__(self, absent: set[str]) -> None:
        self.absent = absent

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        true_operands = (
            operand for operand in node.values if getattr(operand, "value", None) is True
        )
        return next(true_operands, node) if isinstance(node.op, ast.Or) else node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        present = [
            operand for operand in node.args if self.absent.isdisjoint(list_column_names(operand))
        ]
        match ast.unparse(node.func):
            case "missing" if not present:
                return ast.copy_location(ast.Constant(True), node)
            case "default" if len(present) < 2:
                return (present or node.args)[0]
            case "default":
                node.args = present
        return node
