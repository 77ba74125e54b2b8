"""Lists and objects as pandas and Dask write them into a cell: in Python's own notation."""

import ast
import math
import warnings
from typing import Any

NAMES = {"nan": math.nan, "inf": math.inf}
LONGEST = 1 << 20  # Python's parser takes a hundred times the text's size


def parsed(text: str) -> Any:
    """The value, or `text` itself if it is not plainly one."""
    if len(text) > LONGEST:
        return text
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(_Floats().visit(ast.parse(text.strip(), mode="eval")))
        # numpy prints ['a' 'b'], which Python would read as the one text 'ab'.
        return value if repr(value).replace(" ", "") == text.strip().replace(" ", "") else text
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


class _Floats(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(NAMES[node.id]) if node.id in NAMES else node
