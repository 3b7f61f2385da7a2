"""The whole of `rdco run` on SPY, with 200 and with 2,000 daily cells. One family, the worst case."""

from benchmarks.commands import Profile, list_momentum, run, sealed_workspace
from benchmarks.measuring import show

SWEEP = ("Signals", "The engine", "Each trial's statistics", "The gates")


def run_of(cells: int) -> Profile:
    with sealed_workspace() as root:
        list_momentum(root, range(50, 250, 2000 // cells), [step / 200 for step in range(10)], ["daily"])
        profile, trials = run(root)
    if trials != cells:
        raise SystemExit(f"{trials} trials ran, not {cells}.")
    return profile


if __name__ == "__main__":
    few, many = run_of(200), run_of(2000)
    show("Ten times the cells, time", many.seconds / few.seconds, f"{few} for 200, {many} for 2,000.", most=12)
    small, large = (sum(profile.parts.get(part, 0) for part in SWEEP) for profile in (few, many))
    show("Its signals, engine, statistics and gates", large / small, f"{small:.2f} s and {large:.2f} s.", most=12)
    show("Ten times the cells, memory", many.peak_bytes / few.peak_bytes, "", most=1.5)
