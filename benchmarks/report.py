"""The report, and one tear sheet, of 10,000 trials on SPY. One family, the worst case."""

from benchmarks.commands import list_10_000_trials, rdco, run, sealed_workspace
from benchmarks.measuring import show

if __name__ == "__main__":
    with sealed_workspace() as root:
        list_10_000_trials(root)
        if (trials := run(root)[1]) != 10_000:
            raise SystemExit(f"{trials} trials ran, not 10,000.")
        report, sheet = rdco(root, "report"), rdco(root, "report", "--trial", "momentum")
        megabytes = (root / "report.html").stat().st_size / 1e6
    show("The report's time, over 15 s", report.seconds / 15, f"{report}; one tear sheet, {sheet}.", most=1)
    show("Its memory, over 1.2 GB", report.peak_bytes / 1.2e9, "", most=1)
    show("Its size, over 15 MB", megabytes / 15, f"{megabytes:.1f} MB.", most=1)
