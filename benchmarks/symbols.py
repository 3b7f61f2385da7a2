"""The whole of `rdco run` with the built-in strategies, on 50 stocks and on 500."""

from benchmarks import prices
from benchmarks.commands import Profile, run, sealed_workspace
from benchmarks.measuring import show

MOST_BYTES = 3e9


def run_on(stocks: int) -> Profile:
    with sealed_workspace(prices.stocks(stocks)) as root:
        profile, trials = run(root)
    print(f"  {stocks} stocks, {trials} trials: {profile}")
    return profile


if __name__ == "__main__":
    few, many = run_on(50), run_on(500)
    many.show_parts()
    show("Ten times the symbols", many.seconds / few.seconds, "", most=12)
    show("Peak memory over 3 GB", many.peak_bytes / MOST_BYTES, "", most=1)
