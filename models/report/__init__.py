"""The figures behind `minpath report`."""
