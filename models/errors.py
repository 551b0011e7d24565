"""The one error that operators see."""


class MinPathError(Exception):
    """Bad input. The message is a single line that names the cause and the fix."""
