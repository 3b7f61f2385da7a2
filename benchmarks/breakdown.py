"""Where the time goes in a first `rdco run` on SPY, and in `rdco calibrate` on one core."""

from benchmarks.commands import rdco, run, sealed_workspace

WORLDS = 20

if __name__ == "__main__":
    with sealed_workspace() as root:
        profile, trials = run(root)
        print(f"  rdco run, {trials} trials: {profile}")
        profile.show_parts()
        print(f"  rdco run again, with nothing new: {run(root)[0]}")
        profile = rdco(root, "calibrate", "--worlds", WORLDS, "--workers", 1)
        print(f"  rdco calibrate --worlds {WORLDS} --workers 1: {profile}")
        profile.show_parts()
        print(f"  rdco status: {rdco(root, 'status')}. rdco --help: {rdco(root, '--help')}.")
