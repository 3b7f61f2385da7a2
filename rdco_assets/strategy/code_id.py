"""The identity of a strategy's code: its syntax tree, less what cannot change a cell's weights."""

import ast
from functools import lru_cache

from rdco_assets.core.ids import content_id

# Both are frozen at the first sweep, so editing them has no effect and should have no cost.
_PRIOR_KEYWORDS = ("economic_prior", "prior_strength")


def code_id(tree: ast.Module) -> str:
    """Hash a syntax tree without its docstrings, and without the prior and the grid unless the code reads them.

    Leaving out the grid lets an author widen it and pay only for the new cells.
    """
    return content_id(_plain(tree, {"param_space", *_PRIOR_KEYWORDS} - names_read(tree)))


@lru_cache(maxsize=32)
def file_id(tree: ast.Module) -> str:
    """Hash all of it but its docstrings. It changes with anything that could change a plan."""
    return content_id(_plain(tree, set()))


def names_read(tree: ast.Module) -> set[str]:
    """Every name that the code may read: as an attribute, as a variable, or through a string."""
    read = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    read |= {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    read |= {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return read


def _plain(node: object, free: set[str]) -> object:
    """The tree as JSON. Empty fields are left out, as Python versions differ in which ones exist."""
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, ast.AST):
        parts = {name: _plain(value, free) for name, value in ast.iter_fields(node)}
        return [type(node).__name__, {name: part for name, part in parts.items() if part not in (None, [])}]
    if isinstance(node, list):
        return [_plain(item, free) for item in node if not _is_free(item, free)]
    return node


def _is_free(node: object, free: set[str]) -> bool:
    match node:
        case ast.Expr(value=ast.Constant()):
            return True
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name == "param_space" and name in free
        case ast.keyword(arg=name):
            return name in _PRIOR_KEYWORDS and name in free
    return False
