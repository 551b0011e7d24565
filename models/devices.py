"""Phones and PDAs, told from tablets, desktops and bots."""

import re
from enum import StrEnum
from functools import lru_cache

from crawlerdetect import CrawlerDetect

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
    r"|nokia|palm|blazer|avantgo|midp|cldc|j2me|wap|up\.browser|up\.link|netfront|obigo|teleca"
    r"|docomo|kddi|softbank|kaios|maui|brew|ucweb|sonyericsson|dorado"
)
_TELEVISION = re.compile(r"smart-?tv|hbbtv|android ?tv|googletv|crkey|bravia|\baft[a-z]")
_crawlers = CrawlerDetect()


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
    return CRAWLER_NAME in user_agent or bool(_crawlers.isCrawler(user_agent))
