"""An access log in the combined format, which `minpath` itself and every log tool can read."""

import asyncio
import re
import sys
import time
from functools import lru_cache
from pathlib import Path

from minpath.proxy.forwarding.wire import Request
from minpath.proxy.records.appender import Appender, append

STDOUT = Path("-")

_UNSAFE = re.compile(r'[^ -~]|["\\]')


def open_access_log(path: Path) -> Appender:
    return Appender("access log", lambda data: asyncio.to_thread(write_to, path, data))


def write_to(path: Path, data: bytes) -> None:
    if path == STDOUT:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    else:
        append(path, data, 0o640)


def combined_line(request: Request, address: str, status: int, body_bytes: int) -> bytes:
    headers, version = request.headers, request.version
    # The name stays out of the log, but training must know that the page took credentials.
    user = "authenticated" if "Authorization" in headers else "-"
    line = f"{request.method} {request.raw_path} HTTP/{version.major}.{version.minor}"
    return (
        f"{_escaped(address).replace(' ', '_')} - {user} [{_timestamp(int(time.time()))}] "
        f'"{_escaped(line)}" {status} {body_bytes} '
        f'"{_escaped(headers.get("Referer", ""))}" "{_escaped(headers.get("User-Agent", ""))}"\n'
    ).encode()


@lru_cache(maxsize=1)
def _timestamp(second: int) -> str:
    return time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(second))


def _escaped(text: str) -> str:
    """As nginx does it, so that a visitor's text can end neither the field nor the line."""
    return _UNSAFE.sub(_hex_bytes, text) or "-"


def _hex_bytes(match: re.Match[str]) -> str:
    return "".join(f"\\x{byte:02X}" for byte in match[0].encode("utf-8", "surrogateescape"))
