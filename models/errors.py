"""The errors that operators see."""


class MinPathError(Exception):
    """Bad input. The message is a single line that names the cause and the fix."""


class NoTrailError(MinPathError):
    """The logs could be read, and hold too little to go on."""
