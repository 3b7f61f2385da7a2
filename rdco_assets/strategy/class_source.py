"""Turns a strategy class that was defined in a notebook into the self-contained source that the ledger keeps."""

import ast
import inspect
import linecache
import sys
from collections.abc import Iterator, Mapping
from symtable import SymbolTable, symtable
from types import FunctionType, ModuleType

from rdco_assets.core.errors import StrategyError

# A longer constant is data, which must come through the market so that the wall and the lookahead check apply to it.
LONGEST_CONSTANT = 2000

Definition = type | FunctionType


def class_source(strategy: type) -> str:
    """The class, after the imports, constants, functions and classes that it uses, as they are now."""
    imports: set[str] = set()
    blocks: list[str] = []
    _gather(strategy, strategy.__module__, imports, blocks, {strategy.__name__})
    return "\n\n\n".join(["\n".join(sorted(imports, key=lambda line: (line[0] == "f", line))), *blocks]) + "\n"


def _gather(definition: Definition, home: str, imports: set[str], blocks: list[str], seen: set[str]) -> None:
    text, namespace = _definition(definition)
    for name in sorted(set(_global_names(symtable(text, definition.__name__, "exec"))) & namespace.keys()):
        if name in seen:
            continue
        seen.add(name)
        value = namespace[name]
        if isinstance(value, type | FunctionType) and value.__module__ == home and value.__name__ == name:
            _gather(value, home, imports, blocks, seen)
        elif line := _import_line(name, value, home):
            imports.update([line, *_submodule_imports(name, text)])
        else:
            blocks.append(f"{name} = {_literal(name, value)}")
    blocks.append(text)


def _definition(definition: Definition) -> tuple[str, Mapping[str, object]]:
    """Return a definition's source text and globals. A notebook class has no file, so its methods locate it."""
    members = vars(definition).values() if isinstance(definition, type) else [definition]
    for function in (inspect.unwrap(member) for member in members if isinstance(member, FunctionType)):
        lines, first = linecache.getlines(function.__code__.co_filename), function.__code__.co_firstlineno
        for node in ast.parse("".join(lines)).body:
            if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == definition.__name__:
                start = min(part.lineno for part in (node, *node.decorator_list))
                if start <= first <= (node.end_lineno or start):
                    return "".join(lines[start - 1 : node.end_lineno]).rstrip(), function.__globals__
    raise StrategyError(
        f"The source of {definition.__name__} cannot be found. Define it, with a method of its own, at the top level "
        "of a cell or a file; or pass a strategy file's path."
    )


def _global_names(table: SymbolTable) -> Iterator[str]:
    """Yield the names that may be globals. Any that a class body reads counts, because of `window: int = window`."""
    for symbol in table.get_symbols():
        if symbol.is_referenced() and (symbol.is_global() or table.get_type() == "class"):
            yield symbol.get_name()
    for child in table.get_children():
        yield from _global_names(child)


def _import_line(name: str, value: object, home: str) -> str | None:
    if isinstance(value, ModuleType):
        origin, own_name = value.__name__.rpartition(".")[::2]
    else:
        origin, own_name = getattr(value, "__module__", None) or home, getattr(value, "__name__", name)
    alias = f" as {name}" if name != own_name else ""
    if not origin:
        return f"import {own_name}{alias}"
    # The package's own name for it comes first, since inner modules move between versions.
    for module in (origin.partition(".")[0], origin):
        if origin != home and getattr(sys.modules.get(module), own_name, None) is value:
            return f"from {module} import {own_name}{alias}"
    return None


def _submodule_imports(name: str, text: str) -> Iterator[str]:
    """Yield `import a.b` for each submodule reached through `a`, which `import a` alone may not load.

    `rdco_assets.indicators` loads on first use, and a line for it would change the code ids of stored classes.
    """
    for node in ast.walk(ast.parse(text)):
        path = ast.unparse(node) if isinstance(node, ast.Attribute) else ""
        if path.startswith(f"{name}.") and path in sys.modules and path != "rdco_assets.indicators":
            yield f"import {path}"


def _literal(name: str, value: object) -> str:
    text = repr(value)
    try:
        if len(text) <= LONGEST_CONSTANT and type(ast.literal_eval(text)) is type(value):
            return _with_sorted_sets(text)
    except (SyntaxError, ValueError):
        pass
    raise StrategyError(
        f"It uses `{name}`, a {type(value).__name__} from outside the class. A strategy may use imports, functions and "
        "short constants, and gets its data from the `market` argument alone."
    )


def _with_sorted_sets(literal: str) -> str:
    """Sort the sets in a literal, whose order would otherwise change the code id from one process to the next."""
    tree = ast.parse(literal)
    for node in ast.walk(tree):
        if isinstance(node, ast.Set):
            node.elts.sort(key=ast.unparse)
    return ast.unparse(tree)
