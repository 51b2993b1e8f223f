"""The syntax of `derive`'s expressions. The Snakefile imports this, so it imports nothing heavy."""

import ast
import re
from typing import NamedTuple

from revimp.errors import InputError

MAX_LENGTH = 1000
_TOKEN = re.compile(
    r"""(?P<constant>"[^"]*"|'[^']*'|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"""
    r"|`(?P<quoted>[^`]+)`|(?P<word>[^\W\d][\w.]*)(?P<call>\s*\()?|(?P<sign>&&?|\|\|?|!(?!=)|\^|%(?:/|[a-z]*)%|\n)"
)
_AS_IN_PYTHON = {
    **{"&": " and ", "&&": " and ", "|": " or ", "||": " or ", "!": " not ", "^": "**", "%%": "%", "%/%": "//"},
    "\n": " ",
}
_KEYWORDS = ("and", "or", "not", "NA", "TRUE", "FALSE")


class Expression(NamedTuple):
    tree: ast.expr
    columns: dict[str, str]  # by the variable that stands for each in the tree


def parse_expression(text: str) -> Expression:
    """Parse arithmetic as R or Python writes it. A column's name may hold dots, and anything between backticks."""
    columns: dict[str, str] = {}

    def translated(token: re.Match[str]) -> str:
        if token["sign"] in _AS_IN_PYTHON:
            return _AS_IN_PYTHON[token["sign"]]
        if token["sign"]:
            raise InputError(
                f"an expression cannot use {token['sign']}. Join comparisons with |, as in x == 1 | x == 2."
            )
        if token["constant"] or token["word"] in _KEYWORDS:
            return token[0]
        if token["call"]:
            return token[0].replace(".", "_")  # is.na
        variable = f"column{len(columns)}"
        columns[variable] = token["quoted"] or token["word"]
        return variable

    if len(text) > MAX_LENGTH:
        raise InputError(f"the expression is longer than {MAX_LENGTH:,} characters. Split it into several steps.")
    try:
        tree = ast.parse(_TOKEN.sub(translated, text).strip(), mode="eval").body
    except InputError:
        raise
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(
            f"cannot read the expression {text!r}. Write it like log(income / `household size`), "
            "with backticks around a name that holds spaces or signs."
        ) from None
    if any(map(_differs_in_r, ast.walk(tree))):
        raise InputError(f"R and Python compute {text!r} in different orders. Add brackets, as in 2 * (x %% 3).")
    return Expression(tree, columns)


def _differs_in_r(node: ast.AST) -> bool:
    """Whether this is `a * b %% c` or the like without brackets, where R takes the remainder first."""
    match node:
        case ast.BinOp(left=ast.BinOp(op=ast.Mult() | ast.Div()) as left, op=ast.Mod() | ast.FloorDiv()):
            return left.col_offset == node.col_offset
    return False
