"""Operators' files: read with a plain error, and replaced whole, even through a power cut."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from minpath.models.errors import MinPathError


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[BinaryIO]:
    """Unless `private`, the new file keeps the old one's permissions: another user may need it."""
    target = path.resolve()  # a symbolic link stays one
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        draft.touch(0o600 if private else 0o666, exist_ok=False)
        with draft.open("wb") as file:
            if not private and target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def write_whole(path: Path, data: bytes, private: bool = False) -> None:
    with replacing(path, private) as file:
        file.write(data)


@contextmanager
def write_errors(what: str, path: Path) -> Iterator[None]:
    """Turn a failure to write into a line for the operator."""
    try:
        yield
    except OSError as error:
        raise MinPathError(
            f"Cannot write {what} {path} ({error.strerror}): "
            "give a path in a writable folder with free space."
        ) from None


def read_text(what: str, path: Path, flag: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise MinPathError(f"Cannot read {what} {path} ({error.strerror}): check {flag}.") from None
    except UnicodeDecodeError:
        raise MinPathError(f"{path} is not UTF-8 text: save it as UTF-8.") from None
