"""The files to learn from, as they are just now. Rotation may take one away at any moment."""

import os
from contextlib import suppress
from glob import glob
from pathlib import Path


def logs_named(name: str) -> list[Path]:
    """The files and folders that an entry of `logs` stands for, less the empty ones."""
    name = os.path.expanduser(name)
    matches = [name] if os.path.exists(name) else sorted(glob(name, recursive=True))
    return [path for path in map(Path, matches) if bytes_in(path)]


def files_in(path: Path) -> list[str]:
    """A file, or all that a folder holds."""
    inside = (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
    return [file for file in (str(path), *inside) if os.path.isfile(file)]


def bytes_in(path: Path) -> int:
    size = 0
    for file in files_in(path):
        with suppress(OSError):
            size += os.path.getsize(file)
    return size
