"""Matches an account's sales to its purchases, first in first out, with wash sales. Importing it loads Numba.

A lot is one purchase. A piece is the part of a lot that has replaced shares sold at a loss, and so has a basis and a
holding period of its own. Sales and replacements both take the earliest shares they may, so a symbol's pieces form one
queue, and no cursor into its lots or pieces ever moves back.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from rdco_assets.core.units import Floats
from rdco_assets.engine.compilation import compiled, inlined, input_array
from rdco_assets.engine.tax_calendar import TaxCalendar

# The columns of `yearly_gains`. Each long-term one follows its short-term one.
SHORT, LONG, OPEN_SHORT, OPEN_LONG, QUALIFIED = range(5)

WASH_DAYS = 30
# Shares that receive a dividend have 61 days inside its 121-day window exactly if they are held for 61 days in all.
QUALIFYING_DAYS = 61
# A run of wash sales hands every piece on and cuts one more each time, which would make the work quadratic.
# So once a lot has this many pieces, neighbours that together are under one part in this many of it are pooled.
EXACT_PIECES = 16
# Each later piece makes up such a part with the one before it, which allows twice as many again.
MAX_PIECES_PER_LOT = 3 * EXACT_PIECES + 1
# A loss or a number of shares this small, relative to the sale, is rounding.
ROUNDING = 1e-12

# `basis` and `loss` are per share. `plain` counts the shares that are neither sold nor in a piece. `acquired` is the
# day of purchase less any holding time carried over.
LOT = np.dtype([("bar", "i8"), ("day", "i8"), ("basis", "f8"), ("shares", "f8"), ("plain", "f8"), ("pieces", "i8")])
PIECE = np.dtype([("lot", "i8"), ("shares", "f8"), ("loss", "f8"), ("acquired", "f8")])

Integers = NDArray[np.int64]
Records = NDArray[Any]


def yearly_gains(journal: Floats, calendar: TaxCalendar) -> Floats:
    """A row for each year of the tape, from fills in order of time: bar, symbol, signed shares, price, fee.

    `SHORT` and `LONG` are realised gains less allowed losses, with whatever is left sold at the last close.
    `OPEN_SHORT` and `OPEN_LONG` are those not yet realised at the year's end. `QUALIFIED` is the dividends on shares
    that were held long enough.
    """
    return match_lots(
        journal,
        calendar.days,
        calendar.long_term_by,
        calendar.years,
        calendar.year_ends,
        calendar.marks,
        calendar.dividends_to_date,
    )


@inlined
def _by_symbol(journal: Floats, symbols: int) -> tuple[Integers, Integers]:
    """A stable counting sort: symbol s has the journal's rows `rows[bounds[s] : bounds[s + 1]]`."""
    bounds = np.zeros(symbols + 1, dtype=np.int64)
    for row in range(len(journal)):
        bounds[int(journal[row, 1]) + 1] += 1
    bounds = np.cumsum(bounds)
    rows, filled = np.empty(len(journal), dtype=np.int64), bounds.copy()
    for row in range(len(journal)):
        symbol = int(journal[row, 1])
        rows[filled[symbol]] = row
        filled[symbol] += 1
    return rows, bounds


@inlined
def _open_lots(journal: Floats, rows: Integers, days: Integers, lots: Records) -> int:
    """Writes a lot for each purchase among `rows`, and returns their number."""
    count = 0
    for row in rows:
        if journal[row, 2] > 0.0:
            lot = lots[count]
            lot["bar"] = int(journal[row, 0])
            lot["day"] = days[lot["bar"]]
            lot["basis"] = journal[row, 3] + journal[row, 4] / journal[row, 2]
            lot["shares"] = lot["plain"] = journal[row, 2]
            lot["pieces"] = 0
            count += 1
    return count


@inlined
def _write(piece: Any, lot: int, shares: float, loss: float, acquired: float) -> None:
    piece["lot"] = lot
    piece["shares"] = shares
    piece["loss"] = loss
    piece["acquired"] = acquired


@inlined
def _pool(piece: Any, shares: float, loss: float, acquired: float) -> None:
    piece["shares"] += shares
    piece["loss"] += (loss - piece["loss"]) * shares / piece["shares"]
    piece["acquired"] += (acquired - piece["acquired"]) * shares / piece["shares"]


def _match_lots(
    journal: Floats,
    days: Integers,
    long_term_by: Integers,
    years: Integers,
    year_ends: Integers,
    marks: Floats,
    dividends_to_date: Floats,
) -> Floats:
    """The loop behind `yearly_gains`. Nothing here checks an index."""
    gains = np.zeros((len(year_ends), 5))
    rows, bounds = _by_symbol(journal, len(marks))
    most_fills = 0
    for symbol in range(len(marks)):
        most_fills = max(most_fills, bounds[symbol + 1] - bounds[symbol])
    lots = np.empty(most_fills, dtype=LOT)
    pieces = np.empty(most_fills * MAX_PIECES_PER_LOT, dtype=PIECE)
    losers = np.empty(most_fills * (MAX_PIECES_PER_LOT + 1), dtype=PIECE)  # The parts of one sale that lost.

    for symbol in range(len(marks)):
        first, end = bounds[symbol], bounds[symbol + 1]
        purchases = _open_lots(journal, rows[first:end], days, lots)
        oldest = bought = 0  # `lots[oldest:bought]` are held; later ones are still to be bought.
        head = tail = 0  # `pieces[head:tail]` are unsold.
        replacement = 0  # No earlier lot can absorb a loss.
        year = 0

        for fill in range(first, end + 1):
            if fill < end:
                row = rows[fill]
                bar, unsold = int(journal[row, 0]), -journal[row, 2]
                proceeds, speck = journal[row, 3] - journal[row, 4] / unsold, ROUNDING * unsold
            else:
                bar, unsold, proceeds, speck = len(days) - 1, math.inf, marks[symbol, -1], 0.0
            day = days[bar]

            # Value what was open at each year end since the last fill.
            while year < years[bar]:
                mark, cutoff = marks[symbol, year], long_term_by[year_ends[year]]
                for index in range(oldest, bought):
                    lot = lots[index]
                    gains[year, OPEN_SHORT + (lot["day"] <= cutoff)] += lot["plain"] * (mark - lot["basis"])
                for index in range(head, tail):
                    piece = pieces[index]
                    if piece["lot"] < bought:
                        gain = mark - lots[piece["lot"]]["basis"] - piece["loss"]
                        gains[year, OPEN_SHORT + (piece["acquired"] <= cutoff)] += piece["shares"] * gain
                    else:
                        gains[year, OPEN_SHORT] -= piece["shares"] * piece["loss"]
                year += 1

            if unsold < 0.0:
                bought += 1
                continue

            # Take all of the sale's shares before washing any, so that none of them replaces another.
            losses = 0
            while unsold > speck and oldest < bought:
                lot = lots[oldest]
                if head < tail and pieces[head]["lot"] == oldest:
                    piece = pieces[head]
                    shares = min(unsold, piece["shares"])
                    basis, acquired = lot["basis"] + piece["loss"], piece["acquired"]
                    piece["shares"] -= shares
                    head += piece["shares"] == 0.0
                elif lot["plain"] > 0.0:
                    shares = min(unsold, lot["plain"])
                    basis, acquired = lot["basis"], float(lot["day"])
                    lot["plain"] -= shares
                else:
                    oldest += 1
                    continue
                unsold -= shares
                gains[year, SHORT + (acquired <= long_term_by[bar])] += shares * (proceeds - basis)
                if basis - proceeds > ROUNDING * basis and shares > speck:
                    _write(losers[losses], oldest, shares, basis - proceeds, acquired)
                    losses += 1
                if day - lot["day"] >= QUALIFYING_DAYS:
                    before = dividends_to_date[symbol, lot["bar"]]
                    for paid_in in range(years[lot["bar"]], year + 1):
                        after = dividends_to_date[symbol, min(bar, year_ends[paid_in])]
                        gains[paid_in, QUALIFIED] += shares * (after - before)
                        before = after

            # Move each loss onto the earliest plain shares of another purchase in the window, past or future.
            for index in range(losses):
                loser = losers[index]
                unmatched = loser["shares"]
                replacement = max(replacement, loser["lot"] + 1)
                while unmatched > speck and replacement < purchases and lots[replacement]["day"] <= day + WASH_DAYS:
                    lot = lots[replacement]
                    if lot["day"] < day - WASH_DAYS or lot["plain"] == 0.0:
                        replacement += 1
                        continue
                    shares = min(unmatched, lot["plain"])
                    unmatched -= shares
                    lot["plain"] -= shares
                    gains[year, SHORT + (loser["acquired"] <= long_term_by[bar])] += shares * loser["loss"]
                    acquired = lot["day"] - (day - loser["acquired"])
                    crowded = lot["pieces"] >= EXACT_PIECES and head < tail
                    if crowded and (pieces[tail - 1]["shares"] + shares) * EXACT_PIECES < lot["shares"]:
                        _pool(pieces[tail - 1], shares, loser["loss"], acquired)
                    else:
                        _write(pieces[tail], replacement, shares, loser["loss"], acquired)
                        lot["pieces"] += 1
                        tail += 1
    return gains


match_lots = compiled(
    _match_lots,
    (input_array(types.float64, 2), *[input_array(types.int64, 1)] * 4, *[input_array(types.float64, 2)] * 2),
)
