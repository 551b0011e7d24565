"""A page that is gzipped once, and then takes any block.

Each part is deflated alone and ends on a byte, so that the parts join into one stream (RFC 1951).
"""

import struct
from functools import lru_cache

from isal import isal_zlib

from minpath.proxy.editing.codings import ISAL_LEVEL
from minpath.proxy.editing.markup import Declared

_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"  # RFC 1952, 2.3
_LAST_BLOCK = b"\x03\0"  # an empty one


def _deflated(text: bytes) -> bytes:
    deflate = isal_zlib.compressobj(ISAL_LEVEL, wbits=-15)
    return deflate.compress(text) + deflate.flush(isal_zlib.Z_SYNC_FLUSH)


_deflated_block = lru_cache(4096)(_deflated)


class Frame:
    def __init__(self, before: bytes, after: bytes, declared: Declared, scripted: bool) -> None:
        self.declared, self.scripted = declared, scripted  # as the block's template needs them
        self._start, self._end = _HEADER + _deflated(before), _deflated(after) + _LAST_BLOCK
        self._crc, self._before_bytes, self._after = isal_zlib.crc32(before), len(before), after
        self.length = len(self._start) + len(self._end) + len(after)  # of all that it keeps

    def around(self, block: bytes) -> bytes:
        crc = isal_zlib.crc32(self._after, isal_zlib.crc32(block, self._crc))
        trailer = struct.pack("<II", crc, self._before_bytes + len(block) + len(self._after))
        return b"".join((self._start, _deflated_block(block), self._end, trailer))
