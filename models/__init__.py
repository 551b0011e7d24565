"""Everything that is learned from traffic."""
