"""From a model file, the operator's choices and a trail to the shortcuts that are offered."""
