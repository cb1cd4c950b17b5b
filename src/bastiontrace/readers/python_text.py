"""Python's syntax where JSON is due, as pandas and some models write it. It is parsed, and never run."""

from __future__ import annotations

import ast
import json
import warnings
from typing import Any

from bastiontrace.readers.jsontext import parsed
from bastiontrace.readers.log import MISSHAPEN


def expression(text: str) -> ast.expr | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, mode="eval").body
    except (SyntaxError, MemoryError, *MISSHAPEN):
        return None


def literal(node: ast.expr | None) -> Any:
    """The value as JSON would hold it; None if it is no literal."""
    try:
        return node and parsed(json.dumps(ast.literal_eval(node), default=str))
    except (MemoryError, *MISSHAPEN):
        return None
