import re

import pytest
from crawlerdetect import CrawlerDetect
from crawlerdetect.providers import crawlers

from minpath.training.http.clients import CRAWLER_USER_AGENT, Device, device_of, is_bot
from tests.support.browsers import DESKTOP_AGENT, PHONE_AGENT

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148"


@pytest.mark.parametrize(
    ("agent", "device"),
    [
        (PHONE_AGENT, Device.PHONE),
        (PHONE_AGENT.replace("Pixel 7", "CUBOT X30"), Device.PHONE),
        (f"{IPHONE} Instagram 330.0 (iPhone14,5; iOS 17_5)", Device.PHONE),
        ("Mozilla/4.0 (compatible; MSIE 6.0; Windows CE; PPC; 240x320)", Device.PHONE),
        ("Mozilla/3.0 (compatible; AvantGo 3.2)", Device.PHONE),
        ("Nokia6300/2.0 (05.00) Profile/MIDP-2.0 Configuration/CLDC-1.1", Device.PHONE),
        (IPHONE.replace("iPhone", "iPad"), Device.TABLET),
        (PHONE_AGENT.replace("Mobile ", ""), Device.TABLET),
        (PHONE_AGENT.replace("Pixel 7", "BRAVIA 4K"), Device.DESKTOP),
        (DESKTOP_AGENT, Device.DESKTOP),
        ("", Device.DESKTOP),
    ],
)
def test_browsers_are_told_apart_and_none_is_a_bot(agent, device):
    assert device_of(agent) is device
    assert not is_bot(agent)


def test_the_client_hint_outranks_the_tokens():
    assert device_of(DESKTOP_AGENT, "?1") is Device.PHONE
    assert device_of(PHONE_AGENT, "?0") is Device.DESKTOP


@pytest.mark.parametrize(
    "agent", [f"{PHONE_AGENT} (compatible; Googlebot/2.1)", "curl/8.5.0", CRAWLER_USER_AGENT]
)
def test_a_bot_is_a_bot_even_in_a_phone_s_clothes(agent):
    assert is_bot(agent)


def test_the_verdicts_are_crawlerdetect_s_own():
    names = [re.sub(r"[\\^$]", "", pattern) for pattern in crawlers.data]
    agents = names + [f"{DESKTOP_AGENT} {name}" for name in names[::5]]
    assert list(map(is_bot, agents)) == list(map(CrawlerDetect().is_crawler, agents))
