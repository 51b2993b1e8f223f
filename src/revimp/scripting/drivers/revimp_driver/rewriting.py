"""Small changes to the script's syntax tree, which record what it prints and replace the seeds that it passes on."""

from __future__ import annotations

import ast
import re
from typing import Any

from .seeds import SEED_ARGUMENT, SEED_FUNCTION, SEEDS

_PRINTERS = ("print", "display", "pprint")
_AS_TEXT = ("to_string", "to_markdown", "to_latex")
_COMPILING_DECORATOR = re.compile(r"jit|vectorize|'function'|'script'")


def _hook(name: str, *arguments: ast.expr) -> ast.Call:
    """A call of one of `hooks`' functions, which the script knows as the built-in `__revimp__`."""
    call = ast.Call(ast.Attribute(ast.Name("__revimp__", ast.Load()), name, ast.Load()), list(arguments), [])
    return ast.copy_location(call, arguments[-1]) if arguments else call


def _recorded(node: ast.expr, name: str) -> ast.expr:
    return _hook("end_print", ast.Constant(f"{name}:{node.lineno}:{node.col_offset}"), _hook("begin_print"), node)


def as_printed(node: ast.expr, name: str) -> ast.expr:
    """The last expression of a notebook's cell, whose value is shown."""
    return _recorded(_hook("show", node), f"{name}:last")


def rewritten(tree: Any, name: str) -> Any:
    return ast.fix_missing_locations(_Rewriter(name).visit(tree))


def _called_name(call: ast.Call) -> str:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


class _Rewriter(ast.NodeTransformer):
    def __init__(self, name: str) -> None:
        self.name = name

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        if not any(_COMPILING_DECORATOR.search(ast.dump(decorator)) for decorator in node.decorator_list):
            return self.generic_visit(node)
        # Compiled code cannot call our hooks, so a seed that it spells out is replaced here and now.
        for call in ast.walk(node):
            if isinstance(call, ast.Call) and SEED_FUNCTION.fullmatch(_called_name(call)) and SEEDS.offset is not None:
                call.args[:1] = [ast.BinOp(seed, ast.BitXor(), ast.Constant(SEEDS.offset)) for seed in call.args[:1]]
        return node

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        name = _called_name(node)
        if name in _PRINTERS:
            node.args = [_shown(argument) for argument in node.args]
            return _recorded(node, self.name)
        names_a_seed = any(keyword.arg is None or SEED_ARGUMENT.fullmatch(keyword.arg) for keyword in node.keywords)
        if SEEDS.offset is not None and (names_a_seed or SEED_FUNCTION.fullmatch(name)):
            node.func = _hook("with_seeds_replaced", node.func)
        return node


def _shown(node: Any) -> Any:
    """The expression, with a hook around each value that goes into its text."""
    if isinstance(node, ast.Constant):
        return _hook("show_words", node) if _is_text(node) else node
    if isinstance(node, ast.Starred):
        node.value = _hook("show_all", node.value)
    elif isinstance(node, ast.JoinedStr):
        parts = [ast.FormattedValue(part, -1, None) if _is_text(part) else part for part in node.values]
        for part in parts:
            part.value = _shown(part.value)  # type: ignore[attr-defined]
        node.values = parts
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod) and _is_text(node.left):
        node.left, node.right = _shown(node.left), _hook("show_each", node.right)
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add) and _is_text(node):
        node.left, node.right = _shown(node.left), _shown(node.right)
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _AS_TEXT:
        node.func.value = _shown(node.func.value)
    elif isinstance(node, ast.Call) and _called_name(node) in ("format", "str"):
        node.args = [_shown(argument) for argument in node.args]
        for keyword in node.keywords:
            keyword.value = _shown(keyword.value)
        if isinstance(node.func, ast.Attribute) and _is_text(node.func.value):
            node.func.value = _shown(node.func.value)
    else:
        return _hook("show", node)
    return node


def _is_text(node: Any) -> bool:
    if isinstance(node, ast.BinOp):
        return _is_text(node.left) or _is_text(node.right)
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))
