"""A market's arrays, each made only if it is read. Most rules read two of its six tables."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

from rdco_assets.core.market import ARRAYS, Inputs
from rdco_assets.core.units import Floats


class DeferredInputs(Inputs):
    """In place of an array it may be given a function, which is called when that array is first read."""

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        if name in ARRAYS and callable(value):
            vars(self)[name] = value = value()
            value.flags.writeable = False
        return value

    def __reduce__(self) -> tuple[type[Inputs], tuple[object, ...]]:
        return Inputs, tuple(getattr(self, own.name) for own in fields(self))

    def map(self, change: Callable[[Floats], Floats]) -> Inputs:
        arrays: dict[str, Any] = {name: partial(lambda own: change(getattr(self, own)), name) for name in ARRAYS}
        return DeferredInputs(**arrays, features={name: change(values) for name, values in self.features.items()})

    def make_read_only(self) -> None:
        for values in self.features.values():
            values.flags.writeable = False
