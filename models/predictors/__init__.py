"""Models of where visitors go next, and MinPath's expected savings."""
