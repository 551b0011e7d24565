import gzip

import pytest
from multidict import CIMultiDict, CIMultiDictProxy

from minpath.proxy.forwarding.callers import Caller
from minpath.proxy.forwarding.headers import for_visitor
from minpath.proxy.forwarding.origin import Origin
from minpath.proxy.forwarding.wire import head_bytes
from minpath.training.http.settings import OriginSettings
from tests.support.browsers import DESKTOP
from tests.support.peers import ScriptedOrigin, ask, head, response

CLAIMS = {
    "X-Forwarded-For": "198.51.100.7",
    "X-Forwarded-Proto": "https",
    "X-Forwarded-Host": "example.com",
    "X-Forwarded-Port": "443",
    "Forwarded": "for=198.51.100.7;proto=https",
    "X-Real-IP": "198.51.100.7",
    "X_Forwarded_For": "198.51.100.7",
}


async def test_one_visitors_cookie_never_reaches_another(origin, served):
    origin.routes["/login"] = response(headers={"Set-Cookie": "session=secret; Path=/"})
    await ask(served.port, "/login")
    await ask(served.port, "/")
    assert "Cookie" not in origin.seen[-1].headers


async def test_repeated_headers_arrive_unfolded_and_in_order(origin, served):
    repeated = [("Set-Cookie", "a=1"), ("Link", "</a>"), ("set-cookie", "b=2"), ("Link", "</b>")]
    origin.routes["/"] = response(headers=repeated)
    reply = await ask(served.port, "/", [("X-Tag", "1"), ("x-tag", "2"), ("X-Tag", "3")])
    assert list(reply.headers.values())[:4] == ["a=1", "</a>", "b=2", "</b>"]
    assert origin.seen[0].headers.getall("X-Tag") == ["1", "2", "3"]


@pytest.mark.parametrize(
    "target",
    [
        "/a%2Fb",
        "/a%0Ab",
        "//a/b",
        "/a/../b",
        "/a+b?c+d=%20",
        "/a?",
        "/%7e%zz",
        "/a;b?c&&d",
        "/[x]|",
    ],
)
async def test_the_target_is_forwarded_as_sent(origin, served, target):
    await ask(served.port, target)
    await served.phone().open(target)
    assert [request.target for request in origin.seen] == [target, target]


async def test_options_for_the_whole_server(origin, served):
    await ask(served.port, "*", method="OPTIONS")
    assert origin.seen[0].target == "*"


async def test_no_request_changes_where_the_proxy_connects(origin, served):
    other = await ScriptedOrigin().start()
    authority = f"127.0.0.1:{other.port}"
    await ask(served.port, f"http://{authority}/a?b")
    await ask(served.port, f"//{authority}/a")
    await ask(served.port, "/c", {"Host": authority})
    tunnel = await ask(served.port, authority, method="CONNECT")
    other.stop()
    assert [request.target for request in origin.seen] == ["/a?b", f"//{authority}/a", "/c"]
    assert tunnel.status == 501
    assert other.connections == 0


async def test_an_absolute_target_names_no_second_host_to_the_origin(origin, served):
    await ask(served.port, "http://intranet.example/", {"Host": "example.com"})
    assert (await ask(served.port, "ftp://intranet.example/")).status == 501
    (seen,) = origin.seen
    assert seen.headers["Host"] == seen.headers["X-Forwarded-Host"] == "example.com"


@pytest.mark.parametrize(
    ("location", "public"),
    [
        ("http://localhost:{port}/b?c", "https://example.com/b?c"),
        ("http://example.com:{port}/a/", "https://example.com/a/"),
        ("/b", "/b"),
        ("https://elsewhere.example/b", "https://elsewhere.example/b"),
        ("https://www.example.com/a", "https://www.example.com/a"),
        ("http://localhost:{port}.evil.example/", "http://localhost:{port}.evil.example/"),
    ],
)
async def test_redirects_are_relayed_with_the_public_address(origin, served, location, public):
    location, public = location.format(port=origin.port), public.format(port=origin.port)
    origin.routes["/a"] = response(status="302 Found", headers={"Location": location})
    reply = await ask(served.port, "/a", {"Host": "example.com", "X-Forwarded-Proto": "https"})
    assert (reply.status, reply.headers["Location"]) == (302, public)
    assert len(origin.seen) == 1


async def test_an_origin_may_leave_out_its_default_port():
    origin = Origin(OriginSettings(origin="http://inner:80"), timeout_s=1)
    await origin.close()
    caller = Caller("", True, "https", "example.com", "/a")
    moved = CIMultiDictProxy(CIMultiDict(Location="http://inner/b"))
    assert for_visitor(302, moved, caller, origin.addresses)["Location"] == "https://example.com/b"


async def test_the_host_is_kept_unless_a_setting_overrides_it(origin, serve):
    await ask((await serve()).port, "/", {"Host": "example.com"})
    await ask((await serve(origin_host="inner.example")).port, "/", {"Host": "example.com"})
    kept, overridden = (request.headers for request in origin.seen)
    assert kept["Host"] == "example.com"
    assert (overridden["Host"], overridden["X-Forwarded-Host"]) == ("inner.example", "example.com")


async def test_a_trusted_proxy_is_believed(origin, served):
    await ask(served.port, "/", CLAIMS | {"Via": "1.1 cdn"})
    expected = CLAIMS | {"X-Forwarded-For": "198.51.100.7, 127.0.0.1", "Via": "1.1 cdn"}
    assert {name: origin.seen[0].headers[name] for name in expected} == expected


async def test_anyone_else_is_not(origin, serve):
    served = await serve(trusted_proxies="10.0.0.0/8")
    await ask(served.port, "/", CLAIMS | {"Host": "real.example"})
    assert dict(origin.seen[0].headers) == {
        "Host": "real.example",
        "X-Forwarded-For": "127.0.0.1",
        "X-Forwarded-Proto": "http",
        "X-Forwarded-Host": "real.example",
    }


async def test_hop_by_hop_headers_stop_here(origin, served):
    hops = {"Connection": "keep-alive, X-Hop", "X-Hop": "1", "Keep-Alive": "timeout=5"}
    origin.routes["/"] = response(headers=hops | {"Upgrade": "h2"})
    asked = hops | {"TE": "trailers", "Proxy-Authorization": "Basic eDp5", "Upgrade": "h2c"}
    reply = await ask(served.port, "/", asked)
    assert not [name for name in asked if name in origin.seen[0].headers or name in reply.headers]


async def test_nothing_is_invented_on_either_side(origin, served):
    origin.routes["/"] = response(b"bytes of no stated type")
    reply = await ask(served.port, "/", method="POST", body=b"x")
    await ask(served.port, "/", method="DELETE")
    forwarding = {"Host", "X-Forwarded-For", "X-Forwarded-Proto", "X-Forwarded-Host"}
    assert set(origin.seen[0].headers) == forwarding | {"Content-Length"}
    assert set(origin.seen[1].headers) == forwarding
    assert set(reply.headers) == {"Content-Length", "Date"}


async def test_large_and_many_headers_work(origin, served):
    cookie = "a=" + "x" * 20_000
    origin.routes["/"] = response(headers=[("X-Many", n) for n in range(200)] + [("X-Big", cookie)])
    reply = await ask(served.port, "/", {"Cookie": cookie})
    assert origin.seen[0].headers["Cookie"] == reply.headers["X-Big"] == cookie
    assert reply.headers.getall("X-Many") == [str(n) for n in range(200)]


@pytest.mark.parametrize(
    ("headers", "cause"),
    [({"Cookie": "x" * 70_000}, b"65536 bytes"), ([("X-Many", "1")] * 300, b"Too many headers")],
)
async def test_past_the_limits_a_request_is_refused(origin, served, caplog, headers, cause):
    reply = await ask(served.port, "/", headers)
    assert reply.status == 400
    assert cause in reply.body
    assert not origin.seen
    assert not caplog.records


async def test_latin_1_bytes_are_kept(origin, served):
    named = {"Content-Disposition": 'attachment; filename="é.txt"', "Location": "/caf\xe9"}
    origin.routes["/"] = response(status="200 Très bien", headers=named)
    reply = await served.phone().open("/", {"Cookie": "name=Zo\xeb; minpath=x"})
    assert origin.seen[0].headers["Cookie"] == "name=Zo\xeb"
    assert {name: reply.headers[name] for name in named} == named
    assert reply.reason == "Très bien"


@pytest.mark.parametrize("value", ["a\r\nSet-Cookie: b=c", "a\nb", "a\rb"])
def test_a_line_break_in_a_header_is_refused(value):
    with pytest.raises(ValueError, match="line break"):
        head_bytes("GET / HTTP/1.1", CIMultiDict({"X": value}))


async def test_a_compressed_upload_stays_compressed(origin, served):
    body = gzip.compress(b"a" * 10_000)
    await ask(served.port, "/", {"Content-Encoding": "gzip"}, "PUT", body)
    assert (origin.seen[0].body, origin.seen[0].headers["Content-Encoding"]) == (body, "gzip")


async def test_an_unknown_transfer_coding_is_refused(origin, served):
    reply = await ask(
        served.port, "/", {"Transfer-Encoding": "gzip, chunked"}, "POST", b"0\r\n\r\n"
    )
    assert reply.status == 501
    assert not origin.seen


async def test_a_connection_that_logged_in_is_not_kept_for_others(origin, served):
    origin.routes["/"] = head("HTTP/1.1 200 OK", {"Content-Length": 0})
    await ask(served.port, "/", DESKTOP | {"Authorization": "NTLM TlRMTVNTUAAD"})
    await ask(served.port, "/", DESKTOP)
    await ask(served.port, "/", DESKTOP)
    assert origin.connections == 2


@pytest.mark.parametrize("cookie", [";a=b", ""])
async def test_a_cookie_header_without_ours_is_left_as_it_is(origin, served, cookie):
    await ask(served.port, "/", {"Cookie": cookie})
    assert origin.seen[0].headers["Cookie"] == cookie
