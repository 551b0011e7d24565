"""Putting the script's tag and the block into a reply. Start at `editor.py`."""
