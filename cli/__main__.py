"""`python -m minpath.cli` is `minpath`."""

from minpath.cli.main import main

main()
