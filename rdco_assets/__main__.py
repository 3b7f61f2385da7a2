"""`python -m rdco_assets` is the `rdco` command."""

from rdco_assets.cli import main

main()
