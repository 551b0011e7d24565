"""The refresh-state model."""
