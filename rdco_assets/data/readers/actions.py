"""Reconciles the dividends, capital gains and splits that a source states with its closes and its adjusted close.

Where they agree, the event is believed, however large. Where they conflict, the file is refused.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rdco_assets.core.units import Floats, Mask
from rdco_assets.data.readers.adjustment import Adjustment, is_rescaling
from rdco_assets.data.readers.evidence import CLEAR, DECISIVE, LIKELY, Evidence, pooled
from rdco_assets.data.readers.table import Table

# A stated dividend and a derived one are the same if they differ by this share of the price or of the dividend.
PRICE_SLACK = 0.001
DIVIDEND_SLACK = 0.02
SAME_DIGITS = 2e-5
EXACT = 1e-7
# A capital gain under this share of the price is counted once if the prices cannot tell.
SMALL_GAIN = 0.005
# A fund that accrues its income daily pays up to this share of its price with no fall. A thin stock's close can
# lag a larger dividend, which is believed if the adjusted close has it too.
ACCRUED_DIVIDEND = 0.015
CONFIRMED_DIVIDEND = 0.04
# A smaller split, applied twice, looks like an ordinary day.
LARGE_SPLIT = 1.2
# A source may list a dividend on its pay date, up to this many bars after the ex-date.
PAY_DELAY_BARS = 45

_CORRECT = "Correct or clear that cell, or use another source."


@dataclass(frozen=True, eq=False)
class Actions:
    """One symbol's rows, and what they state from each sound bar to the next. `bars` are the sound rows' numbers.

    An event on a row without positive closes falls on the next sound bar.
    """

    rows: pl.DataFrame
    table: Table
    bars: NDArray[np.intp]
    before: Floats
    close: Floats
    adjustment: Adjustment
    dividend: Floats
    gain: Floats
    split: Floats

    @classmethod
    def of(cls, rows: pl.DataFrame, table: Table, *, adjusted: bool) -> "Actions":
        """`adjusted` says that `adj_close` differs from the close."""
        close = rows["close"].to_numpy()
        adj_close = rows["adj_close"].to_numpy() if adjusted else close
        bars = np.flatnonzero((close > 0) & (adj_close > 0))
        dividend, gain, split = (rows[name].fill_null(0).to_numpy() for name in ("dividend", "gain", "split"))
        for name, amounts in (("dividend", dividend), ("capital gain", gain), ("split", split)):
            _refuse(rows, table, np.flatnonzero(amounts < 0), name, f"is negative. {_CORRECT}")

        def gathered(values: Floats, combine: np.ufunc) -> Floats:
            return combine.reduceat(values[: bars[-1] + 1], bars[:-1] + 1) if len(bars) > 1 else values[:0]

        stated = gathered(dividend, np.add), gathered(gain, np.add), gathered(split + (split == 0), np.multiply)
        close, adjustment = close[bars], Adjustment.of(close[bars], adj_close[bars])
        return cls(rows, table, bars, close[:-1], close[1:], adjustment, *stated)

    @cached_property
    def least_cash(self) -> Floats:
        return _least_cash(self.dividend, self.gain)

    @property
    def first_cash(self) -> Floats:
        """What is stated on the first sound bar. No price can bear it out, and it is paid only after earlier bars."""
        return _least_cash(*(self.rows[name].fill_null(0).to_numpy()[self.bars[:1]] for name in ("dividend", "gain")))

    @cached_property
    def evidence(self) -> Evidence:
        moves = np.log(self.close / self.before / self.adjustment.step)
        return Evidence.of(moves, (self.least_cash > 0) | (self.split != 1))

    @cached_property
    def factor_split(self) -> Floats:
        """Each stated split that the adjusted close shows, as it does beside raw closes, and 1 elsewhere."""
        unexplained = np.log(self.adjustment.step / np.maximum(1 - self.least_cash / self.before, 0.05))
        return np.where(np.abs(unexplained + np.log(self.split)) < np.abs(unexplained), self.split, 1.0)

    def refuse(self, wrong: Mask, event: str, problem: str) -> None:
        """Raises for the first bar that is `wrong`. The mask may leave out the first sound bar."""
        _refuse(self.rows, self.table, self.bars[len(self.bars) - len(wrong) :][wrong], event, problem)

    def raw_splits(self, *, said_adjusted: bool) -> Floats:
        """Each stated split that the closes are not adjusted for, and 1 elsewhere."""
        size, step = np.log(self.split / self.factor_split), self.adjustment.step
        if not size.any():
            return self.factor_split
        move = np.log(np.where(step == 1, self.close + self.least_cash, self.close / step) / self.before)
        odds = pooled(self.evidence.favours(move + size, move))
        twice = (np.abs(size) > np.log(LARGE_SPLIT)) & (self.evidence.favours(move - size, move) > DECISIVE)
        self.refuse(twice, "split", f"goes the other way in the prices. {_CORRECT}")
        unclear = (size != 0) & (odds <= DECISIVE) & (odds > (CLEAR if said_adjusted else -CLEAR))
        flag = "" if said_adjusted else " If they are adjusted for it, pass --basis split or --basis total."
        self.refuse(unclear, "split", f"may or may not be in the prices.{flag} Export an adjusted close that shows it.")
        return np.where(odds > DECISIVE, self.split, self.factor_split)

    def falls(self, raw_split: Floats, cash: Floats) -> Floats:
        """The log odds that each close fell by this cash, and not by nothing."""
        return self.evidence.favours(self._move(raw_split, cash), self._move(raw_split, 0.0))

    def require_reinvested(self, raw_split: Floats) -> None:
        """For closes that are said to have their dividends in them."""
        lacking = self.falls(raw_split, self.least_cash) > DECISIVE
        self.refuse(
            lacking,
            "dividend",
            "is not in the prices, which fall by it. If no dividend is, pass --basis split; else use another source.",
        )
        move, gain = self._move(raw_split, 0.0), np.log1p(self.gain / self.before)
        twice = (self.dividend >= self.gain) & (pooled(self.evidence.favours(move - gain, move)) > CLEAR)
        self.refuse(
            twice & (self.gain > 0),
            "capital gain",
            "is counted twice in these adjusted prices. Export them unadjusted, with `auto_adjust=False` in yfinance.",
        )

    def payouts(self, raw_split: Floats) -> tuple[Floats, Mask]:
        """Each bar's cash per share, and whether its adjusted close shows a split or spin-off that is not stated."""
        before, payout = self.before / raw_split, self.adjustment.payout(self.factor_split)
        derived = before * payout
        cash = self._stated_cash(raw_split, derived) if self.least_cash.any() else self.least_cash
        # Trial ids hash the dividends, so one that is derived to within float32 keeps those digits if it is stated too.
        exact = np.abs((self.close + cash) * self.adjustment.step * self.factor_split / self.close - 1) < EXACT
        as_derived = (cash == 0) | (~exact & (derived > 0) & (np.abs(derived - cash) < SAME_DIGITS * before))
        return np.where(as_derived & ~is_rescaling(payout), derived, cash), is_rescaling(payout) & (cash == 0)

    def _stated_cash(self, raw_split: Floats, derived: Floats) -> Floats:
        """Zero where the adjusted close has the same payment, in other shares or on its true date."""
        before, noise, is_stated = self.before / raw_split, self.adjustment.noise, self.least_cash > 0

        def is_borne_out(cash: Floats) -> Mask:
            # Some vendors adjust by the close after the dividend, not the one before.
            misses = np.minimum(np.abs(derived - cash), np.abs(derived - before * cash / (self.close + cash)))
            return misses <= np.maximum(before * (noise + PRICE_SLACK), DIVIDEND_SLACK * cash)

        readings = (self.dividend, self.gain, self.dividend + self.gain)
        conflicting = is_stated & (derived != 0) & ~np.any([is_borne_out(cash) for cash in readings], axis=0)
        # Some state the cash of the day beside closes that are adjusted for later splits, and some the reverse.
        later_splits = np.append(self.split[:0:-1].cumprod()[::-1], 1.0)
        rescaled = conflicting & (is_borne_out(readings[2] / later_splits) | is_borne_out(readings[2] * later_splits))
        self.refuse(
            conflicting & ~rescaled,
            "dividend",
            "is not the one that the adjusted close implies. Clear that cell to go by the adjusted close, or delete "
            "that column and pass --basis split.",
        )
        is_stated = is_stated & ~rescaled & ~_on_pay_dates(self.least_cash, derived, before * (noise + PRICE_SLACK))
        cash = np.where(is_stated, self._with_gains(raw_split, (derived != 0) & is_borne_out(self.dividend)), 0.0)
        self.refuse(cash >= before, "dividend", f"is more than the share was worth. {_CORRECT}")
        falls = self.falls(raw_split, cash) * (cash > np.where(derived, CONFIRMED_DIVIDEND, ACCRUED_DIVIDEND) * before)
        self.refuse(
            falls < (0 if falls.sum() < -CLEAR else -CLEAR),
            "dividend",
            f"does not show in the prices, which do not fall by it. {_CORRECT} If they include it, pass --basis total.",
        )
        return cash

    def _with_gains(self, raw_split: Floats, adjusted_by_dividend: Mask) -> Floats:
        """Yahoo's dividend often includes the capital gain, and its adjusted close then takes the gain out twice."""
        both, doubtful = self.dividend + self.gain, (self.gain > 0) & (self.dividend >= self.gain)
        odds = self.evidence.favours(self._move(raw_split, both), self._move(raw_split, self.dividend))
        apart, is_small = pooled(odds), self.gain < SMALL_GAIN * self.before / raw_split
        included = (apart < -LIKELY) | (self.dividend == self.gain) | adjusted_by_dividend | is_small
        self.refuse(
            doubtful & (apart <= CLEAR) & ~included,
            "capital gain",
            "may or may not be part of that day's dividend. Write the whole payment as the dividend, clear the gain, "
            "delete any adjusted close, and pass --basis split.",
        )
        return np.where(apart > CLEAR, both, self.least_cash)

    def _move(self, raw_split: Floats, cash: Floats | float) -> Floats:
        move: Floats = np.log((self.close + cash) * raw_split / self.before)
        return move


def _least_cash(dividend: Floats, gain: Floats) -> Floats:
    """What is paid if each dividend includes the capital gain wherever it could."""
    return np.where(dividend >= gain, dividend, dividend + gain)


def _on_pay_dates(cash: Floats, derived: Floats, slack: Floats) -> Mask:
    """Marks stated dividends that the adjusted close has on a nearby bar instead, where none is stated."""
    moved, unstated = np.zeros(len(cash), np.bool_), (derived > 0) & (cash == 0)
    for bar in np.flatnonzero((cash > 0) & (derived == 0)):
        near = slice(max(0, bar - PAY_DELAY_BARS), bar + 2)
        moved[bar] = (unstated[near] & (np.abs(derived[near] - cash[bar]) <= slack[bar])).any()
    return moved


def _refuse(rows: pl.DataFrame, table: Table, wrong: NDArray[np.intp], event: str, problem: str) -> None:
    if len(wrong):
        line, symbol, day = rows.select("line", "symbol", "date").row(int(wrong[0]))
        raise table.error(line, f"the {event} of {f'{symbol} on ' if symbol else ''}{day} {problem}")
