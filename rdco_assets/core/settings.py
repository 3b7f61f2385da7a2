"""The base of every section of `rdco.toml`."""

from enum import Enum
from typing import Self

from pydantic import BaseModel, ConfigDict


class Stricter(Enum):
    """Marks a registered setting with the direction in which it gets harder to pass."""

    HIGHER = "higher"
    LOWER = "lower"


class Settings(BaseModel):
    """A section of `rdco.toml`. It is frozen, and refuses unknown keys, NaN and infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)

    def tightened(self, requested: Self) -> Self:
        """These settings with each change in `requested` that is stricter. Unmarked settings keep their value."""
        changes = {}
        for name, field in type(self).model_fields.items():
            mine, theirs = getattr(self, name), getattr(requested, name)
            if isinstance(mine, Settings):
                changes[name] = mine.tightened(theirs)
            elif Stricter.HIGHER in field.metadata:
                changes[name] = max(mine, theirs)
            elif Stricter.LOWER in field.metadata:
                changes[name] = min(mine, theirs)
        return self.model_copy(update=changes)

    def differences(self, other: Self) -> list[str]:
        """Each setting that `other` changes, as `section.key: old -> new`."""
        lines = []
        for name in type(self).model_fields:
            mine, theirs = getattr(self, name), getattr(other, name)
            if isinstance(mine, Settings):
                lines += [f"{name}.{line}" for line in mine.differences(theirs)]
            elif mine != theirs:
                lines.append(f"{name}: {mine} -> {theirs}")
        return lines
