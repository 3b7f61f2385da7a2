"""The `rdco` command, as a process of its own. `python -m rdco_assets` is the same."""

import atexit
import gc


def start() -> None:
    """Libraries make a million objects that live to the end. Searching them for garbage took a third of the start."""
    gc.set_threshold(100_000, 10, 100)
    atexit.register(gc.freeze)
    from rdco_assets.cli import main

    main()


if __name__ == "__main__":
    start()
