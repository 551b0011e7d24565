"""The made-up site and the simulated visitors of `minpath demo`."""
