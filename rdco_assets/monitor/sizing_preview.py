"""What is shown before a submit or a deploy: judged, followed and managed side by side, and the capital."""

from collections.abc import Mapping
from dataclasses import dataclass

from rdco_assets.core.figures import spell_percent, spell_sharpe
from rdco_assets.core.units import Floats
from rdco_assets.monitor.traded_record import TradedRecord
from rdco_assets.monitor.train_record import TrainRecord
from rdco_assets.sizing.book import Bound, SizingMethod
from rdco_assets.sizing.targets import LIMITS
from rdco_assets.sizing.words import whole_dollars
from rdco_assets.validation.stats.residuals import fit_betas, residual_returns
from rdco_assets.validation.stats.sharpe import annual_growth, annual_sharpe, max_drawdown

PREVIEW_HEADER = ("", "Growth", "Sharpe", "IR", "Drawdown", "Invested", "Fills", "On capital of", "")
NAMES: dict[SizingMethod, str] = {"follow": "followed", "managed": "managed"}
_SETTINGS: dict[Bound, str] = {
    "volatility": "`sizing.volatility_target`",
    "heat": "`sizing.heat_cap`",
    "name": "`sizing.r_dollars` or `sizing.name_cap_r`",
    "cluster": "`sizing.r_dollars` or `sizing.cluster_cap_r`",
    "halt": "`sizing.kill_drawdown`",
}


@dataclass(frozen=True, eq=False)
class SizingPreview:
    """`free` is the most capital that the account can promise it, and `asked` what the owner named."""

    train: TrainRecord
    records: Mapping[SizingMethod, TradedRecord]
    method: SizingMethod
    free: float
    asked: float | None

    @classmethod
    def of(cls, train: TrainRecord, method: SizingMethod, free: float, asked: float | None = None) -> "SizingPreview":
        records: dict[SizingMethod, TradedRecord] = {}
        most, managed_with = (free, None) if method == "follow" else (train.equity, asked)
        if train.can_be_followed:
            with train.trading_meanwhile("managed", capital=managed_with):
                records["follow"] = train.traded("follow", asked or min(train.default_capital, most))
        records["managed"] = train.traded("managed", managed_with)
        return cls(train, records, method if method in records else "managed", free, asked)

    @property
    def chosen(self) -> TradedRecord:
        return self.records[self.method]

    @property
    def title(self) -> str:
        dates = self.train.surface.scored_dates
        return f"On TRAIN, {dates[0]} to {dates[-1]}, after costs and before tax:"

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """The rows under `PREVIEW_HEADER`."""
        judged = self.train.judged
        rows = [("judged", *self._cells(judged.returns, judged.exposure, judged.fills), "", "")]
        for method, record in self.records.items():
            cells = self._cells(record.traded.returns, float(record.traded.exposure.mean()), len(record.traded.fills))
            capital = whole_dollars(record.capital or self.train.equity)
            rows.append((NAMES[method], *cells, capital, "<- as it would trade" * (method == self.method)))
        return rows

    @property
    def notes(self) -> list[str]:
        """How the chosen method is sized, and last the warning if it loses most of the edge."""
        notes = self._capital_notes() if self.method == "follow" else [f"Managed: {self.chosen.constraints}"]
        judged = self._ir(self.train.judged.returns) or 0.0
        kept = {method: self._ir(record.traded.returns) or 0.0 for method, record in self.records.items()}
        if kept[self.method] < judged / 2 and judged > 0:
            if self.method == "follow":
                advice = " Give it less capital, or lift the limits that bind."
            else:
                advice = f" `--sizing follow` keeps {kept['follow']:.2f}." if "follow" in kept else ""
            notes.append(
                f"Warning: {NAMES[self.method]}, it keeps less than half of its judged edge: an IR of "
                f"{kept[self.method]:z.2f} against {judged:.2f}. A verdict says little of what would trade.{advice}"
            )
        return notes

    def _capital_notes(self) -> list[str]:
        limits, equity = list(self.train.capital_limits.items()), whole_dollars(self.train.equity)
        capital = self.chosen.capital or 0.0
        if limits:
            (bound, most), *others = limits
            default = (
                f"{'That' if most == capital else whole_dollars(most)} is the most that would have met every limit on "
                f"TRAIN. It is set by {LIMITS[bound]}: raise {_SETTINGS[bound]} to lift it."
            )
            if others:
                default += f" After it come {', '.join(f'{LIMITS[key]} at {whole_dollars(at)}' for key, at in others)}."
        else:
            default = "The whole account would have met every limit on TRAIN."
        is_all_left = not self.asked and self.free < self.train.default_capital
        given = f"Its capital is {whole_dollars(capital)} of the account's {equity}"
        notes = [f"{given}{', which is all that is free' * is_all_left}. {default}"]
        if self.chosen.traded.bounds or self.chosen.traded.halts:
            notes.append(f"{self.chosen.constraints} A limit scales the whole mandate, and keeps its shape.")
        return notes

    def _cells(self, returns: Floats, exposure: float, fills: int) -> tuple[str, ...]:
        sharpes = annual_sharpe(returns - self.train.factors.cash), self._ir(returns)
        return (
            spell_percent(annual_growth(returns)),
            *(spell_sharpe(sharpe, fills) for sharpe in sharpes),
            spell_percent(max_drawdown(returns)),
            f"{exposure:.0%}",
            f"{fills:,}",
        )

    def _ir(self, returns: Floats) -> float | None:
        factors = self.train.factors
        return annual_sharpe(residual_returns(returns, factors, fit_betas(returns, factors)))
