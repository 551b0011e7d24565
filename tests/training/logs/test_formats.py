"""One story, told in every format, gives the same trails."""

import json
from dataclasses import replace

import pytest
from pydantic import ValidationError

from minpath.models.errors import MinPathError
from minpath.training.logs.settings import LogSettings
from tests.support.logs import Hit, crowd, text, traffic_in, trails, walk

BOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
STORY = [
    *walk("/ /shop?id=7 /caf%C3%A9", who=1),
    *walk("/news /news/today", who=2, start=5),
    Hit(6, "/site.css", "/news", who=2),
    Hit(7, "/", who=3, agent=BOT),
    Hit(60, "/help", "/shop?id=7", who=1),
]
BRANCHED = ["/ /shop?id=7 /caf%C3%A9", "/ /shop?id=7 /help", "/news /news/today"]
WITHOUT_REFERERS = ["/ /shop?id=7 /caf%C3%A9 /help", "/news /news/today"]


def caddy(hit, headers=None, media="text/html"):
    sent = {"User-Agent": [hit.agent], "Referer": [hit.referer_url]}
    sent |= {name: [value] for name, value in (headers or {}).items()}
    request = {"remote_ip": "10.0.0.1", "client_ip": hit.address, "method": hit.method}
    request |= {"host": "example.com", "uri": hit.target, "headers": sent}
    reply = {"Content-Type": ["text/css" if ".css" in hit.target else media], "Etag": ['"1"']}
    entry = {"ts": hit.at().timestamp(), "request": request, "status": hit.status}
    return json.dumps(entry | {"resp_headers": reply})


def traefik(hit):
    entry = {"ClientHost": hit.address, "DownstreamStatus": hit.status, "OriginStatus": 0}
    entry |= {"RequestHost": "example.com", "RequestMethod": hit.method, "RequestPath": hit.target}
    entry |= {
        "StartUTC": f"{hit.at():%Y-%m-%dT%H:%M:%S}.123456789Z",
        "time": "2000-01-01T00:00:00Z",
    }
    return json.dumps(entry | {"request_User-Agent": hit.agent, "request_Referer": hit.referer_url})


def nginx_json(hit):
    entry = {"time_iso8601": hit.at(2).isoformat(), "remote_addr": hit.address}
    entry |= {"request": f"GET {hit.target} HTTP/2.0", "status": str(hit.status)}
    return json.dumps(entry | {"http_referer": hit.referer_url, "http_user_agent": hit.agent})


def alb(hit):
    return (
        f"h2 {hit.at():%Y-%m-%dT%H:%M:%S.%fZ} app/shop/50dc {hit.address}:{2000 + hit.second} "
        f'10.0.0.2:80 0.0 0.1 0.0 {hit.status} 200 34 366 "GET https://example.com:443{hit.target} '
        f'HTTP/2.0" "{hit.agent}" TLS_AES_128_GCM_SHA256 TLSv1.3'
    )


def w3c(hits, fields, separator=" ", spell=lambda value: value.replace(" ", "+")):
    yield f"#Fields: {fields}"
    for hit in hits:
        stem, _, query = hit.target.partition("?")
        values = {"date": f"{hit.at():%Y-%m-%d}", "time": f"{hit.at():%H:%M:%S}"}
        values |= {"c-ip": hit.address, "cs-uri-stem": stem, "cs-uri-query": query or "-"}
        values |= {"cs(User-Agent)": hit.agent, "cs(Referer)": hit.referer_url}
        values |= {"sc-status": str(hit.status), "x-host-header": "example.com"}
        yield separator.join(spell(values.get(name, "x")) for name in fields.split())


IIS = "date time cs-uri-stem cs-uri-query c-ip cs(User-Agent) cs(Referer) sc-status"


@pytest.mark.parametrize(
    "line",
    [
        Hit.combined,
        lambda hit: f"example.com:443 {hit.combined()}",
        lambda hit: (
            f'{hit.combined()} "-" 12:00:{hit.second:02} rt=0.012 10.0.0.{hit.second}:8080 HIT'
        ),
        lambda hit: f"{hit.combined()} 10.0.0.9",
        lambda hit: f'{hit.combined(address="10.0.0.1")} "{hit.address}, 10.0.1.{hit.second}"',
        lambda hit: hit.combined(address=f"{hit.address}, 10.0.1.{hit.second}"),
        lambda hit: "example.com " + hit.combined(address=f"{hit.address}, 10.0.1.{hit.second}"),
        lambda hit: hit.combined(address=f"2001:db8::{hit.who}"),
        lambda hit: hit.combined(address=f"{hit.address}:{2000 + hit.second}"),
        lambda hit: hit.combined(zone=hit.second % 7 - 3),
        lambda hit: hit.combined().replace(" - - ", " - Mary Major "),
        lambda hit: hit.combined().replace("Mobile", r"\"Mobile\" \\"),
        lambda hit: hit.combined().replace("%C3%A9", r"\xC3\xA9"),
        lambda hit: hit.combined().replace("%C3%A9", "é"),
        lambda hit: f"\x1b[36mweb-1  | \x1b[0m{hit.combined()}",
        lambda hit: f"Mar  2 12:00:00 web1 nginx[81]: {hit.combined()}",
        lambda hit: f'{hit.combined(address="10.0.0.1")} "{hit.address}:{4000 + hit.second}"',
        lambda hit: f'{hit.combined(address="10.0.0.1")} "[2001:db8::{hit.who}]:40, 10.0.0.2"',
        caddy,
        traefik,
        nginx_json,
        lambda hit: traefik(replace(hit, method="get")),
    ],
)
def test_a_layout_is_known_without_being_named(read, line):
    traffic = read(map(line, STORY))
    assert trails(traffic) == BRANCHED
    assert traffic.site.hosts == ("example.com",)
    assert traffic.tally.left_out == {"assets": 1, "bots": 1}


@pytest.mark.parametrize(
    "line",
    [
        Hit.common,
        lambda hit: f"example.com {hit.common()}",
        lambda hit: f'{hit.common()} "0.003"',
        lambda hit: f'{hit.common()} "0.003" "id-{hit.second}"',
        lambda hit: f'{hit.common(address="10.0.0.1")} "{hit.address}"',
        lambda hit: f"{hit.common(address='10.0.0.1')} {hit.address} 1234",
        alb,
    ],
)
def test_without_referers_time_alone_decides(read, line):
    assert trails(read(line(hit) for hit in STORY if hit.agent != BOT)) == WITHOUT_REFERERS


STAMP = "2026-01-02T03:04:05.123456789Z"


def docker(line):
    return json.dumps({"log": f"{line}\n", "stream": "stdout", "time": STAMP})


@pytest.mark.parametrize("line", [Hit.combined, caddy])
@pytest.mark.parametrize(
    "frame",
    [
        docker,
        "caddy-1  | {}".format,
        f"web-1  | {STAMP} {{}}".format,
        f"{STAMP} {{}}".format,
        f"{STAMP} stdout F {{}}".format,
        "[pod/web-5d9/nginx] {}".format,
        f"{STAMP} web1 caddy[81]: {{}}".format,
        f"<190>1 {STAMP} web1 nginx 81 - - {{}}".format,
        "web-5d9 nginx {}".format,
        lambda line: json.dumps({"@timestamp": STAMP, "message": line}),
        lambda line: json.dumps({"_PID": "81", "MESSAGE": line}),
    ],
)
def test_a_containers_frame_comes_off_any_format(read, frame, line):
    traffic = read(frame(line(hit)) for hit in STORY)
    assert trails(traffic) == BRANCHED
    assert traffic.tally.left_out == {"assets": 1, "bots": 1}


@pytest.mark.parametrize("frame", [str, docker, "web-1 | {}".format])
def test_a_log_format_may_look_like_a_frame_and_have_braces_and_no_zone(read, frame):
    layout = "$remote_addr | [$time_local] $status $request_uri {$http_referer} ${http_user_agent}"
    lines = (
        f"{hit.address} | [{hit.at():%d/%b/%Y:%H:%M:%S}.143] {hit.status} {hit.target} "
        f"{{{hit.referer_url}}} {hit.agent}"
        for hit in STORY
    )
    assert trails(read(map(frame, lines), log_format=layout)) == BRANCHED


def test_the_same_requests_in_two_formats_count_once(tmp_path):
    (tmp_path / "access.log").write_text(text(STORY))
    (tmp_path / "access.json").write_text(text(map(caddy, STORY)))
    assert traffic_in(tmp_path).tally.left_out["also in another file"] == len(STORY)


def test_quotes_in_a_json_logs_headers_do_no_harm(read):
    headers = {"Sec-Ch-Ua": '"Chromium";v="140", "Not=A?Brand";v="24"'}
    assert trails(read(caddy(hit, headers) for hit in STORY)) == BRANCHED


def test_a_key_that_one_json_line_has_is_found(read):
    lines = [caddy(hit) for hit in crowd(100, "/ /a")]
    lines.insert(101, caddy(Hit(3030, "/b", "/a", who=150), {"Sec-Purpose": "prefetch"}))
    traffic = read([*lines, '{"status": [', '{"request": 7, "ts": {}}'])
    assert traffic.tally.left_out == {"prefetches": 1, "broken lines": 2}


@pytest.mark.parametrize(
    "lines",
    [
        ["/,/a,/m@1,2", "/b,,"],
        ["/, /a, /m@1,2", "/b"],
        ['"/";"/a";"/m@1,2"', '"/b"'],
        ["/ > /a > /m@1,2", "/b"],
    ],
)
def test_other_marks_than_spaces_may_part_a_trails_pages(read, lines):
    assert [trail.count(" ") for trail in trails(read(lines))] == [2, 0]
    assert trails(read(lines))[0].endswith("1,2")


def test_among_spaces_a_comma_belongs_to_its_url(read):
    assert trails(read(["/ /a,/b", "/ /c"])) == ["/ /a,/b", "/ /c"]


def test_w3c_fields_may_change_in_mid_file(read):
    reordered = " ".join(reversed(IIS.split()))
    lines = ["#Version: 1.0", *w3c(STORY[:4], IIS), *w3c(STORY[4:], f"s-port {reordered}")]
    assert trails(read(lines)) == BRANCHED


def test_iis_advanced_logging_quotes_its_strings(read):
    lines = w3c(STORY, IIS, spell=lambda value: f'"{value}"' if " " in value else value)
    assert trails(read(lines)) == BRANCHED


def test_cloudfront_escapes_twice_and_names_its_own_host(read):
    def spell(value):
        return value.replace(" ", "%20").replace("%", "%25")

    traffic = read(w3c(STORY, f"x-edge-location cs(Host) {IIS} x-host-header", "\t", spell))
    assert trails(traffic) == BRANCHED
    assert traffic.site.hosts == ("example.com",)


def test_a_visitor_who_left_the_load_balancer_met_a_stall(read):
    (visit,) = read([alb(Hit(0, "/slow", status=460))]).visits
    assert visit.steps[0].failures == 1


LAYOUT = '$time_local $http_x_forwarded_for|$status|$request_uri [$request_time] "$http_referer" '


@pytest.mark.parametrize(
    "log_format",
    [LAYOUT + "$http_user_agent", f"log_format odd '{LAYOUT}'\n   '${{http_user_agent}}';"],
)
def test_an_nginx_log_format_describes_any_other_layout(read, log_format):
    lines = (
        f"{hit.at():%d/%b/%Y:%H:%M:%S %z} {hit.address}, 10.0.0.1|{hit.status}|{hit.target} "
        f'[0.1] "{hit.referer_url}" {hit.agent}'
        for hit in STORY
    )
    assert trails(read(lines, log_format=log_format)) == BRANCHED


@pytest.mark.parametrize(
    "log_fields",
    [
        "time=at,client=peer.ip,target=host,status=code,referer=from,agent=peer.with",
        {"time": "at", "client": "peer.ip", "target": "host", "status": "code"}
        | {"referer": "from", "agent": "peer.with"},
    ],
)
def test_a_field_map_describes_any_other_json(read, log_fields):
    lines = [
        json.dumps(
            {"at": int(hit.at().timestamp() * 1000), "peer": {"ip": hit.address, "with": hit.agent}}
            | {"host": hit.target, "code": hit.status, "from": hit.referer_url}
        )
        for hit in STORY
    ]
    assert trails(read(lines, log_fields=log_fields)) == BRANCHED
    with pytest.raises(MinPathError, match=r"no known log format.*--log-fields"):
        read(lines)


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ({"log_format": "%h %l %u %t"}, "nginx's log_format"),
        ({"log_format": "$remote_addr $time_local $request"}, r"\$status"),
        ({"log_fields": "when=at"}, "one of time"),
    ],
)
def test_a_useless_description_is_refused(setting, complaint):
    with pytest.raises(ValidationError, match=complaint):
        LogSettings(**setting)


def test_logged_headers_tell_documents_from_the_rest(read):
    lines = [
        caddy(Hit(0, "/"), {"Sec-Fetch-Dest": "document"}),
        caddy(Hit(10, "/frame", "/"), {"Sec-Fetch-Dest": "iframe"}),
        caddy(Hit(20, "/rows", "/"), {"HX-Request": "true"}),
        caddy(Hit(30, "/next", "/"), {"Sec-Fetch-Dest": "document", "Sec-Purpose": "prefetch"}),
        caddy(Hit(40, "/avatar", "/"), media="image/png"),
        caddy(Hit(50, "/api/cart", "/"), media="application/json"),
        caddy(Hit(60, "/wiki/Node.js", "/"), {"X-Requested-With": "com.example.webview"}),
    ]
    assert trails(read(lines)) == ["/ /wiki/Node.js"]


def test_a_trails_file_is_taken_as_it_stands(read):
    lines = [
        "/b /a.css /b /b",
        "# a comment",
        "/z",
        *["/poll\thttps://example.com/x?b=1&a=2"] * 200,
    ]
    traffic = read(lines)
    assert trails(traffic) == ["/b /a.css /b /b", "/z", *["/poll /x?a=2&b=1"] * 200]
    assert [trail.start for trail in traffic.trails] == list(range(202))


def test_apache_writes_an_empty_user_as_two_quotes(read):
    assert trails(read(replace(hit, user='""') for hit in walk("/ /a"))) == ["/ /a"]


def cloudflare(hit):
    entry = {"EdgeStartTimestamp": int(hit.at().timestamp() * 1e9), "ClientIP": hit.address}
    entry |= {"ClientRequestURI": hit.target, "EdgeResponseStatus": hit.status}
    entry |= {"ClientRequestReferer": hit.referer_url, "ClientRequestUserAgent": hit.agent}
    sources = ("eyeball", "edgeWorkerFetch")
    return "\n".join(json.dumps(entry | {"ClientRequestSource": source}) for source in sources)


def cloudfront_json(hit):
    fields = f"x-edge-location {IIS}"
    _, line = w3c([hit], fields, "\t", lambda value: value.replace("%", "%25").replace(" ", "%20"))
    return json.dumps(dict(zip(fields.split(), line.split("\t"), strict=True)))


def caddy_wall(hit):
    return json.dumps(json.loads(caddy(hit)) | {"ts": f"{hit.at():%Y/%m/%d %H:%M:%S}"})


def nginx_padded_query(hit):
    path, _, query = hit.target.partition("?")
    entry = json.loads(nginx_json(hit)) | {"uri": path, "query_string": f"?{query or '-'} "}
    del entry["request"]
    return json.dumps(entry)


def w3c_with_host(hit):
    fields = IIS.replace("cs-uri-stem cs-uri-query", "cs-uri")
    _, line = w3c([hit], fields)
    return f"#Fields: {fields}\n" + line.replace(" x ", f" example.com{hit.target} ")


@pytest.mark.parametrize(
    "line", [cloudflare, cloudfront_json, caddy_wall, nginx_padded_query, w3c_with_host]
)
def test_a_servers_quirks_change_no_trail_and_add_no_refresh(read, line):
    traffic = read(map(line, STORY))
    assert trails(traffic) == BRANCHED
    assert not any(step.refreshes for visit in traffic.visits for step in visit.steps)
