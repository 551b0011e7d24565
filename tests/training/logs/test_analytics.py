"""One story, as each kind of analytics exports it and as spreadsheets save that."""

import csv
import gzip
import io
import json
from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest

from minpath.models.errors import MinPathError
from tests.support.logs import SITE, Hit, traffic_in, trails, walk

STORY = [
    Hit(0, "/", "https://www.google.com/"),
    Hit(5, "/news", who=2),
    Hit(20, "/shop?id=7", "/"),
    Hit(25, "/wiki/Node.js", "/news", who=2),
    Hit(40, "/café", "/shop?id=7"),
    Hit(70, "/help", "/shop?id=7"),
]
BRANCHED = ["/ /shop?id=7 /caf%C3%A9", "/ /shop?id=7 /help", "/news /wiki/Node.js"]
STRAIGHT = ["/ /shop?id=7 /caf%C3%A9 /help", "/news /wiki/Node.js"]
SCROLL = Hit(30, "/shop?id=7", "/", method="scroll")


def ga4(hit):
    return {
        "event_timestamp": int(hit.at().timestamp() * 1e6) + 123_456,
        "event_name": "page_view" if hit.method == "GET" else hit.method,
        "user_pseudo_id": f"{hit.who}23456789.1772452800",
        "page_location": SITE + hit.target,
        "page_referrer": hit.referer_url.strip("-") or None,
        "device_category": "mobile" if hit.who == 1 else "desktop",
    }


def ga4_nested(hit):
    row = ga4(hit)
    parameters = [{"key": "ga_session_id", "value": {"string_value": None, "int_value": "7"}}]
    for key in ("page_location", "page_referrer"):
        parameters.append({"key": key, "value": {"string_value": row.pop(key), "int_value": None}})
    return row | {"event_params": parameters, "device": {"category": row.pop("device_category")}}


def umami(hit):
    path, _, query = hit.target.partition("?")
    source, _, source_query = hit.referer.strip("-").partition("?")
    outside = source.startswith("https")
    return {
        "session_id": f"5b1e0c9e-0000-5000-8000-00000000000{hit.who}",
        "hostname": "example.com",
        "device": "mobile" if hit.who == 1 else "laptop",
        "url_path": path,
        "url_query": query,
        "referrer_path": "/" if outside else source,
        "referrer_query": source_query,
        "referrer_domain": "google.com" if outside else "",
        "page_title": 'A "title",\nin two lines',
        "event_type": 1 if hit.method == "GET" else 2,
        "event_name": "" if hit.method == "GET" else hit.method,
        "created_at": f"{hit.at():%Y-%m-%d %H:%M:%S}",
    }


def matomo(hit):
    return {
        "idvisitor": f"A3F0C2D4E5B6978{hit.who}",
        "server_time": f"{hit.at():%Y-%m-%d %H:%M:%S}",
        "name": f"example.com{hit.target}",
        "type": 1 if hit.method == "GET" else 10,
        "referer_url": "https://www.google.com/",  # the visit's, in each of its rows
    }


def as_csv(rows, separator=","):
    text = io.StringIO()
    names = dict.fromkeys(name for row in rows for name in row)
    writer = csv.DictWriter(text, names, delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def as_json(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def as_parquet(rows):
    file = io.BytesIO()
    pl.DataFrame(rows).write_parquet(file)
    return file.getvalue()


def plain(clock=lambda hit: hit.at().isoformat(), hits=STORY):
    return [{"Visitor": hit.who, "Time": clock(hit), "URL": hit.target} for hit in hits]


@pytest.fixture
def read(tmp_path):
    def read(content, **settings):
        (tmp_path / "export").write_bytes(content)
        return traffic_in(tmp_path / "export", **settings)

    return read


@pytest.mark.parametrize(
    ("row", "save"),
    [(row, save) for row in (ga4, umami, matomo) for save in (as_csv, as_json, as_parquet)]
    + [(ga4_nested, as_json), (ga4_nested, as_parquet)],
)
def test_the_usual_columns_are_known(read, row, save):
    traffic = read(save([row(hit) for hit in (SCROLL, *STORY)]))
    assert trails(traffic) == (STRAIGHT if row is matomo else BRANCHED)
    assert traffic.site.hosts == ("example.com",)
    assert traffic.tally.left_out == {"events other than page views": 1}
    assert traffic.phone_share == (None if row is matomo else 0.5)
    assert not traffic.unproven


@pytest.mark.parametrize("column", [None, "{1} (actionDetails {0})", "actionDetails_{0}_{1}"])
def test_matomos_visits_log_has_a_visit_in_each_row(read, column):
    visits = []
    for who in (1, 2):
        actions = [
            {
                "type": "action" if hit.method == "GET" else "event",
                "url": SITE + hit.target,
                "timestamp": int(hit.at().timestamp()),
            }
            for hit in (*STORY, SCROLL)
            if hit.who == who
        ]
        visit = {"visitorId": f"a{who}", "referrerUrl": "https://www.google.com/"}
        cells = ((n, *pair) for n, action in enumerate(actions) for pair in action.items())
        wide = {column.format(n, key): value for n, key, value in cells} if column else {}
        visits.append(visit | (wide or {"actionDetails": actions}))
    content = as_csv(visits).decode().encode("utf-16") if column else as_json(visits)
    assert trails(read(content)) == STRAIGHT


def test_numbers_may_have_any_format_that_keeps_their_digits(read):
    rows = plain(lambda hit: f"{hit.at().timestamp() * 1e6:,.0f}")
    assert trails(read(as_csv([row | {"event_type": "1,0"} for row in rows]))) == STRAIGHT


def test_parquet_has_types_of_its_own(read):
    rows = [{"idvisitor": bytes([255, h.who]), "time": h.at(2), "url": h.target} for h in STORY]
    assert trails(read(as_parquet(rows))) == STRAIGHT


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: b"\xef\xbb\xbf" + as_csv(rows, ";"),
        lambda rows: as_csv(rows, "\t").decode().encode("utf-16"),
        lambda rows: b"Page views,,\r\n,,\r\n" + as_csv(rows) + b",,\r\n",
        lambda rows: b"sep=;\r\n" + as_csv(rows, ";"),
        lambda rows: as_csv(rows).replace(b",", b", ").replace(b"\r\n", b"\r"),
        lambda rows: as_csv(rows[::-1]),
    ],
    ids=["semicolons", "unicode text", "title", "sep", "spaces", "newest first"],
)
def test_a_spreadsheets_layout_makes_no_difference(read, save):
    traffic = read(save(plain()))
    assert (trails(traffic), traffic.tally.left_out) == (STRAIGHT, {})


@pytest.mark.parametrize(
    "clock",
    [
        *("%d/%m/%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "%d.%m.%Y %H:%M:%S", "%Y/%m/%d %H:%M:%S"),
        *("%d %b %Y %H:%M:%S", "%Y-%m-%d %H:%M:%S.000 UTC", "%m/%d/%Y %H:%M", "serial"),
    ],
)
def test_nor_does_its_way_to_write_a_time(read, clock):
    def spelled(hit):
        serial = f"{46105.5 + hit.second / 86400:.8f}".replace(".", ",")
        return serial if clock == "serial" else (hit.at() + timedelta(days=22)).strftime(clock)

    traffic = read(as_csv(plain(spelled), ";"))
    assert trails(traffic) == STRAIGHT
    assert traffic.visits[0].start == Hit(22 * 86400, "/").at().timestamp()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_csv(plain(lambda hit: f"{hit.at():%d/%m/%Y %H:%M:%S}")), "two ways.*02/03/2026"),
        (as_csv(plain(lambda hit: "1.77245E+15")), "times that were rounded"),
        (as_csv([row | {"Visitor": "1.23E+09"} for row in plain()]), "visitors that were rounded"),
        (as_csv(plain(lambda hit: "2026-03-02")), "no time of day"),
        (as_csv(plain(lambda hit: "20260302")), "no time of day"),
        (
            as_csv(
                plain(lambda hit: f"{hit.at():%Y-%m-%d %H:%M}", [STORY[n] for n in (0, 5, 2, 4)])
            ),
            "no seconds",
        ),
        (as_csv(plain()).decode().encode("cp1252"), "not UTF-8 text: save it as CSV UTF-8"),
        (as_csv(plain()).replace(b"/news", b'"/news'), "quote out of place"),
        (as_csv(plain()).replace(b"Visitor", b"Who"), "column for the visitor.*visitor=NAME"),
        (as_parquet([{"time": 1, "url": "/"}]), "column for the visitor"),
        (as_parquet(plain())[:-20], "is damaged"),
        (b"visitor,time,url\n", "is empty"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_what_cannot_be_known_is_refused_with_the_cause(read, content, message):
    with pytest.raises(MinPathError, match=message):
        read(content)


@pytest.mark.parametrize("save", [as_csv, as_json, as_parquet])
def test_other_columns_can_be_named(read, save):
    rows = [{"Who": hit.who, "at": hit.at().isoformat(), "where": hit.target} for hit in STORY]
    assert trails(read(save(rows), log_fields="visitor=Who,time=at,target=where")) == STRAIGHT


@pytest.mark.parametrize("save", [as_csv, as_json])
def test_a_status_is_not_needed_but_heeded(read, save):
    rows = [row | {"status": 404 if row["URL"] == "/café" else 200} for row in plain()]
    assert trails(read(save(rows))) == ["/ /shop?id=7 /help", "/news /wiki/Node.js"]


def test_a_row_that_lacks_a_value_is_broken(read):
    rows = plain()
    traffic = read(as_csv([*rows, rows[0] | {"Visitor": ""}, rows[0] | {"Time": "soon"}]))
    assert (trails(traffic), traffic.tally.left_out) == (STRAIGHT, {"broken lines": 2})


def test_a_second_tag_is_no_refresh_and_a_visits_referer_is_no_arrival(read):
    hits = [replace(hit, referer="https://www.google.com/") for hit in walk("/ /a /b")]
    (visit,) = read(as_csv([ga4(hit) for hit in hits * 2])).visits
    assert [(step.page, step.refreshes) for step in visit.steps] == [("/", 0), ("/a", 0), ("/b", 0)]


def test_an_access_log_may_be_a_table_too(read):
    hits = [*walk("/ /a", asset="/a.css"), Hit(30, "/gone", status=404)]
    rows = [{"ip": h.address, "time": h.at(), "url": h.target, "status": h.status} for h in hits]
    assert trails(read(as_csv(rows))) == ["/ /a"]


def test_parquet_may_be_compressed(read):
    assert trails(read(gzip.compress(as_parquet(plain())))) == STRAIGHT


@pytest.mark.parametrize("save", [as_json, as_parquet])
def test_a_named_column_may_lie_within_an_object(read, save):
    rows = [{"Properties": {"$current_url": row.pop("URL")}} | row for row in plain()]
    assert trails(read(save(rows), log_fields="target=properties.$current_url")) == STRAIGHT


def test_a_link_to_a_part_of_the_page_is_no_refresh(read):
    traffic = read(as_csv(plain(hits=walk("/a /a#one /a#two /a /b /b"))))
    assert [step.refreshes for step in traffic.visits[0].steps] == [0, 1]
    assert traffic.tally.left_out == {"URLs that changed only after #": 3}


def test_an_unknown_name_for_a_view_is_quoted(read):
    with pytest.raises(MinPathError, match="only events such as 'Page Viewed'"):
        read(as_csv([row | {"event": "Page Viewed"} for row in plain()]))
