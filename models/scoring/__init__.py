"""How many links and taps a model saves on trails that it has not seen. Start at `replay`."""
