"""The limits on one run of a strategy's code. They are set in the `[sweep]` section."""

from pydantic import Field

from rdco_assets.core.settings import Settings


class Limits(Settings):
    cell_seconds: float = Field(default=300.0, gt=0, le=86_400)
    worker_memory_gb: float = Field(default=8.0, ge=0.25, le=2**20)

    @property
    def too_slow(self) -> str:
        return f"It was stopped after {self.cell_seconds:g} s. If it really needs longer, raise `sweep.cell_seconds`."

    @property
    def too_large(self) -> str:
        return (
            f"It asked for more memory than {self.worker_memory_gb:g} GB, or than the machine has. If it really needs "
            "more, raise `sweep.worker_memory_gb`."
        )

    def would_repeat(self, fault: str | None) -> bool:
        """Whether these very limits caused a fault, so that trying again would only cost the wait."""
        return fault in (self.too_slow, self.too_large)


DEFAULT_LIMITS = Limits()
WIDEST_LIMITS = Limits(cell_seconds=86_400, worker_memory_gb=2**20)
