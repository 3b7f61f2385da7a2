"""What a query under the joint rule takes over from TRAIN, and how that is pooled with the block."""

import math
from dataclasses import dataclass

from rdco_assets.core.distributions import normal_cdf, normal_quantile
from rdco_assets.core.units import Floats
from rdco_assets.validation.measure.benchmarks import Benchmarks, Track
from rdco_assets.validation.stats.sharpe import annual

# Luck must be this many times less likely on TRAIN and the block together than Gate 1 asks on TRAIN.
POOLED_RARITY = 25


@dataclass(frozen=True)
class Sums:
    """Of daily returns over cash, after costs and tax."""

    bars: int
    total: float
    squares: float

    @classmethod
    def of(cls, returns: Floats) -> "Sums":
        return cls(len(returns), float(returns.sum()), float(returns @ returns))

    def sharpe_with(self, other: "Sums") -> float:
        """The annual Sharpe ratio of both runs of returns, end to end."""
        bars, total = self.bars + other.bars, self.total + other.total
        variance = (self.squares + other.squares - total * total / bars) / (bars - 1)
        return annual(total / bars / math.sqrt(variance))


@dataclass(frozen=True)
class TrainEvidence:
    """Frozen at the submission: its t statistic, Gate 1's critical value, and its own and both buy-and-holds' sums."""

    z: float
    critical_z: float
    own: Sums
    surface_hold: Sums
    index_hold: Sums

    @classmethod
    def of(cls, z: float, critical_z: float, track: Track, benchmarks: Benchmarks) -> "TrainEvidence":
        return cls(z, critical_z, *_sums(track, benchmarks))

    def needed_z(self, bars: int) -> float:
        """What a block of L bars needs to lift the pooled t statistic to c2: (c2 sqrt(T+L) - z sqrt(T)) / sqrt(L)."""
        pooled = -normal_quantile(normal_cdf(-self.critical_z) / POOLED_RARITY)
        return (pooled * math.sqrt(self.own.bars + bars) - self.z * math.sqrt(self.own.bars)) / math.sqrt(max(bars, 1))

    def beats_benchmarks(self, track: Track, benchmarks: Benchmarks) -> bool:
        """By after-tax Sharpe ratios over TRAIN and the block together. A survivor's all vary on TRAIN."""
        pairs = zip((self.own, self.surface_hold, self.index_hold), _sums(track, benchmarks), strict=True)
        own, *holds = (train.sharpe_with(block) for train, block in pairs)
        return own > max(holds)


def _sums(track: Track, benchmarks: Benchmarks) -> list[Sums]:
    accounts = (track, benchmarks.surface_hold, benchmarks.index_hold)
    return [Sums.of(benchmarks.after_tax(account) - benchmarks.factors.cash) for account in accounts]
