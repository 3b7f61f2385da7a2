"""Compiles the engine's loops once and keeps them on disk until any of its source changes."""

import hashlib
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from types import FunctionType
from typing import Any, Literal, ParamSpec, TypeVar, cast

import numba
from numba import types
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numba.extending import intrinsic, is_jitted

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def cache_key(folder: Path, vectorbt_version: str) -> str:
    """A digest of every module in `folder` and of the vectorbt release whose order functions are compiled in."""
    digest = hashlib.sha256(vectorbt_version.encode())
    for module in sorted(folder.glob("*.py")):
        digest.update(hashlib.sha256(module.read_bytes()).digest())
    return digest.hexdigest()[:16]


def input_array(element: types.Type, dimensions: int, layout: Literal["C", "A"] = "C") -> object:
    """An array type that accepts writable and read-only arrays alike."""
    return types.Array(element, dimensions, layout, readonly=True)


def tuple_of(members: tuple[object, ...]) -> object:
    return types.Tuple(members)  # type: ignore[no-untyped-call]


def inlined(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile `function` into the loop that calls it, so that it has no cache of its own to go stale."""
    return cast("Callable[Parameters, Result]", numba.njit(inline="always")(function))


def fused(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Like `inlined`, but typed once and copied as machine code, which is quicker to compile for a long function."""
    return cast("Callable[Parameters, Result]", numba.njit(forceinline=True, error_model="numpy")(function))


def borrowed(function: Any) -> Any:
    """Recompile a library's Numba function, and those that it calls, as a part of the calling loop.

    The compiler can then drop the branches that the loop never takes, and the cached loop loads without the library.
    """
    source = function.py_func
    used = {name: source.__globals__[name] for name in source.__code__.co_names if name in source.__globals__}
    scope = {name: borrowed(value) if is_jitted(value) else value for name, value in used.items()}
    copy = FunctionType(source.__code__, scope | {"__name__": __name__}, argdefs=source.__defaults__)
    return fused(copy)


def _stack_slot(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.get_value_as_data(builder, value, arguments[0])
        return cgutils.alloca_once_value(builder, data)  # type: ignore[no-untyped-call]

    return types.CPointer(value)(value), generate  # type: ignore[no-untyped-call]


# In compiled code, a pointer to a copy of a value on the stack, which the compiler can keep in a register.
stack_slot: Any = intrinsic(_stack_slot)


def compiled(function: Callable[Parameters, Result], arguments: tuple[object, ...]) -> Callable[Parameters, Result]:
    """`function` compiled for these Numba argument types only, releasing the GIL.

    Numba checks only the file that defines a cached function, so an edit to a callee elsewhere would leave old machine
    code running. It names cache files after the function, so the key of the function's whole folder goes in the name.
    """
    key = cache_key(Path(function.__code__.co_filename).parent, version("vectorbt"))
    function.__qualname__ = f"{function.__name__}_{key}"
    loop: Any = numba.njit(nogil=True, error_model="numpy")(function)
    loop._cache = _Cache(function)  # type: ignore[no-untyped-call]
    loop.compile(arguments)
    loop.disable_compile()
    return cast("Callable[Parameters, Result]", loop)


class _Cache(FunctionCache):
    """Numba's own first loads all that it would need to compile, which takes longer than a small sweep's backtests."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]
