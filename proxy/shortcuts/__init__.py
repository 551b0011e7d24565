"""Which requests get a block, and what goes in it."""
