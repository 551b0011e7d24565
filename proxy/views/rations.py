"""A ration of long URLs for each network, so that junk takes no more room than a plain view."""

FREE_CHARACTERS = 256  # of a page and its Referer together
BURST = 64 * 1024
PER_SECOND = 1024


class Rations:
    """A token bucket for each network. There are only some thousands, so none is ever dropped."""

    def __init__(self) -> None:
        self._left: dict[int | None, tuple[float, float]] = {}

    def allows(self, network: int | None, characters: int, now: float) -> bool:
        """Whether there is room for so many characters. If there is, they are counted."""
        cost = characters - FREE_CHARACTERS
        if cost <= 0:
            return True
        left, then = self._left.get(network, (BURST, now))
        left = min(BURST, left + (now - then) * PER_SECOND)
        if cost > left:
            return False
        self._left[network] = (left - cost, now)
        return True
