"""Writing the report: whole or not at all, and for its owner alone, as it may name private URLs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from minpath.models.errors import MinPathError


def check_output(path: Path) -> None:
    """Fail before the work if `write_report` would fail after it, or would replace a log."""
    with _write_errors(path):
        if path.exists() and not (path.is_file() and _is_replaceable(path)):
            raise MinPathError(f"{path} exists and is not an HTML file: choose another --output.")
        TemporaryFile(dir=path.resolve().parent).close()


def write_report(html: str, path: Path) -> None:
    target = path.resolve()  # a symbolic link stays one
    with _write_errors(path), TemporaryDirectory(dir=target.parent, prefix=".minpath-") as folder:
        draft = Path(folder, target.name)
        draft.touch(mode=0o600)
        with draft.open("w", encoding="utf-8") as file:
            file.write(html)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def _is_replaceable(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix in (".html", ".htm") or file.read(2) in (b"<!", b"")


@contextmanager
def _write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MinPathError(
            f"Cannot write the report {path} ({error.strerror}): "
            "give --output a path in a writable folder with free space."
        ) from None
