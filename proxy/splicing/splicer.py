"""A page on its way out: the origin's bytes, in order and complete, with the block between two."""

from collections.abc import Callable

from minpath.proxy.splicing.scanner import Scanner, Skip, Spot


class Splicer:
    """Holds back only the bytes that the block may yet have to precede."""

    def __init__(self, scanner: Scanner, render: Callable[[Spot], bytes]) -> None:
        self.verdict: Spot | Skip | None = None
        self._scanner = scanner
        self._render = render
        self._held = bytearray()
        self._sent = 0

    def feed(self, chunk: bytes) -> bytes:
        """All that can go out now."""
        if self.verdict is not None:
            return chunk
        self.verdict = self._scanner.feed(chunk)
        self._held += chunk
        return self._release()

    def close(self) -> bytes:
        """The rest, now that the page has ended."""
        if self.verdict is not None:
            return b""
        self.verdict = self._scanner.close()
        return self._release()

    def _release(self) -> bytes:
        if isinstance(self.verdict, Spot):
            at = self.verdict.offset - self._sent
            self._held[at:at] = self._render(self.verdict)
        count = len(self._held) if self.verdict else self._scanner.settled - self._sent
        ready = bytes(self._held[:count])
        del self._held[:count]
        self._sent += count
        return ready
