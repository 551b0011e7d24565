import re

from minpath.training.logs.read import read_logs
from minpath.training.logs.settings import LogSettings
from tests.support.browsers import PHONE_AGENT
from tests.support.newspaper import html
from tests.support.peers import ask, asking, eventually


async def lines(path, count):
    await eventually(lambda: path.exists() and path.read_text().count("\n") == count)
    return [
        re.sub(r"\[\d\d/\w{3}/\d{4}(:\d\d){3} \+0000]", "[T]", line)
        for line in path.read_text().splitlines()
    ]


async def test_it_is_a_combined_log_that_minpath_can_train_on(serve, tmp_path):
    served = await serve(access_log=(path := tmp_path / "access.log"), shortcuts=0)
    phone = served.phone(
        {"Host": "example.com", "X-Forwarded-For": "192.0.2.66, 198.51.100.7, 10.0.0.1"}
    )
    await phone.open("/")
    await phone.open("/sport")
    assert (await lines(path, 2))[1] == (
        f'198.51.100.7 - - [T] "GET /sport HTTP/1.1" 200 {len(html("/sport"))} '
        f'"http://example.com/" "{PHONE_AGENT}"'
    )
    assert [trail.pages for trail in read_logs([path], LogSettings()).traffic().trails] == [
        ("/", "/sport")
    ]


async def test_text_stays_in_its_field_and_a_visitor_who_left_is_a_499(origin, serve, tmp_path):
    served = await serve(access_log=(path := tmp_path / "access.log"))
    origin.routes["/slow"] = lambda request, peer: peer.reader.read()
    async with asking(
        served.port, "/slow", {"User-Agent": 'a" \\ \xe9', "Authorization": "Basic eDp5"}
    ):
        await eventually(lambda: origin.seen)
    expected = r'127.0.0.1 - authenticated [T] "GET /slow HTTP/1.1" 499 0 "-" "a\x22 \x5C \xE9"'
    assert await lines(path, 1) == [expected]

    path.rename(tmp_path / "rotated.log")
    await ask(served.port, "/")
    assert '"GET / HTTP/1.1" 200' in (await lines(path, 1))[0]
