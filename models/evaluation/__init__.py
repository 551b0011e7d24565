"""How many links a model saves on trails that it has not seen."""
