"""A market's arrays, each made only if it is read. Most rules read two of its six tables."""

from dataclasses import fields
from functools import partial
from typing import Any

from rdco_assets.core.market import ARRAYS, Inputs


class DeferredInputs(Inputs):
    """In place of an array it may be given a function, which is called when that array is first read."""

    def __getattribute__(self, name: str) -> Any:
        if name == "__dict__":
            self.arrays()
        value = super().__getattribute__(name)
        if name in ARRAYS and callable(value):
            object.__setattr__(self, name, value := value())
            value.flags.writeable = False
        return value

    def __reduce__(self) -> tuple[type[Inputs], tuple[object, ...]]:
        return Inputs, tuple(getattr(self, own.name) for own in fields(self))

    def rows(self, bars: slice) -> Inputs:
        arrays: dict[str, Any] = {name: partial(lambda own: getattr(self, own)[bars], name) for name in ARRAYS}
        return DeferredInputs(**arrays, features={name: values[bars] for name, values in self.features.items()})

    def make_read_only(self) -> None:
        for values in (*map(super().__getattribute__, ARRAYS), *self.features.values()):
            if not callable(values):
                values.flags.writeable = False
