"""A simulated council site on real WordPress, behind minpath with its defaults."""
