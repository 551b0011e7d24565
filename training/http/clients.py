"""What kind of client sent a request: its device, whether it is a bot, and its network."""

import re
from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum
from functools import cache, lru_cache
from hashlib import blake2b
from socket import AF_INET, AF_INET6, inet_pton

from crawlerdetect.providers import crawlers, exclusions

# The crawl asks for what a phone would get, and is a bot to any minpath proxy on its way.
CRAWLER_NAME = "minpath-bot"
CRAWLER_USER_AGENT = (
    "Mozilla/5.0 (Linux; Android 14; K) AppleWebKit/537.36 (KHTML, like Gecko) "
    f"Chrome/140.0.0.0 Mobile Safari/537.36 (compatible; {CRAWLER_NAME}/1)"
)

_LONGEST_AGENT = 512
_TABLET = re.compile(r"ipad|tablet(?! pc)|kindle|silk/|playbook")
_PHONE = re.compile(
    r"mobi|iphone|ipod|opera mini|windows (?:ce|phone)|blackberry|bb10|symbian|series ?[46]0"
    r"|nokia|palm|blazer|avantgo|midp|cldc|j2me|wap(?![a-z])|up\.browser|up\.link|netfront|obigo|teleca"
    r"|docomo|kddi|softbank|kaios|maui|\bbrew|ucweb|sonyericsson|dorado|xiino|\bup/4|jig browser"
)
_TELEVISION = re.compile(r"smart-?tv|hbbtv|android ?tv|googletv|crkey|bravia|\baft[a-z]")


class Device(StrEnum):
    PHONE = "phone"
    TABLET = "tablet"
    DESKTOP = "desktop"


def device_of(user_agent: str, mobile_hint: str | None = None) -> Device:
    """What a browser says that it runs on. `mobile_hint` is its Sec-CH-UA-Mobile header."""
    if mobile_hint == "?1":
        return Device.PHONE
    device = _device_by_tokens(user_agent[:_LONGEST_AGENT])
    return Device.DESKTOP if mobile_hint == "?0" and device is Device.PHONE else device


def is_bot(user_agent: str) -> bool:
    """Whether a client admits to being a program. Many do so in a phone's user agent."""
    return _is_bot(user_agent[:_LONGEST_AGENT])


@lru_cache(maxsize=4096)
def _device_by_tokens(user_agent: str) -> Device:
    tokens = user_agent.lower()
    if _TELEVISION.search(tokens):
        return Device.DESKTOP
    if _TABLET.search(tokens):
        return Device.TABLET
    if _PHONE.search(tokens):
        return Device.PHONE
    # Android browsers say "Mobile" on phones and leave it out on tablets.
    return Device.TABLET if "android" in tokens else Device.DESKTOP


@lru_cache(maxsize=4096)
def _is_bot(user_agent: str) -> bool:
    harmless, bot_names = _bot_patterns()
    return bot_names.search(harmless.sub("", user_agent.strip().lower())) is not None


@cache
def _bot_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """crawlerdetect's lists. Its own matcher takes 0.7 ms for each new agent, on the event loop."""
    # This prefix can match nothing, so it changes no verdict, but it makes the search quadratic.
    names = (name.removeprefix(r"[a-z0-9\-_]*") for name in crawlers.data)
    return _any_of(exclusions.data), _any_of(names)


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    """For lower-case text. `re` tries alternatives one by one, so they are grouped by initial."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for pattern in map(str.lower, patterns):
        initial = pattern[0] if re.fullmatch(r"[\w^][^|?*+{][^|]*", pattern) else ""
        groups[initial].append(pattern.removeprefix(initial))
    return re.compile(
        "|".join(f"{initial}(?:{'|'.join(ends)})" for initial, ends in groups.items())
    )


NETWORKS = 4096  # so each number stands for some 4,000 of IPv4's /24s, a million addresses

_IPV4_MAPPED = bytes(10) + b"\xff\xff"
_WITH_PORT = re.compile(r"\[(.*)\](?::\d+)?|([\d.]+):\d+")
_LONGEST_ADDRESS = 64


def network_of(address: str) -> int | None:
    """The bucket of an address's /24 or /48, which one client may hold. None for no address."""
    return _network_of(address) if len(address) <= _LONGEST_ADDRESS else None


@lru_cache(maxsize=4096)
def _network_of(address: str) -> int | None:
    if match := _WITH_PORT.fullmatch(address):
        address = match[1] or match[2] or ""
    try:
        packed = inet_pton(AF_INET6 if ":" in address else AF_INET, address.partition("%")[0])
    except (OSError, ValueError):
        return None
    packed = packed.removeprefix(_IPV4_MAPPED)
    prefix = packed[: 3 if len(packed) == 4 else 6]
    return int.from_bytes(blake2b(prefix, digest_size=2).digest()) % NETWORKS
