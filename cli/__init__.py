"""The `minpath` command: one thin module for each subcommand."""
