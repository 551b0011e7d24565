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
from tests.support.logs import SITE, Hit, crowd, text, traffic_in, trails, walk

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
    file = io.StringIO()
    names = dict.fromkeys(name for row in rows for name in row)
    writer = csv.DictWriter(file, names, delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue().encode()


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
    with pytest.raises(MinPathError, match="only events such as 'Loaded'"):
        read(as_csv([row | {"event": "Loaded"} for row in plain()]))


WALKS = [f"/ /s{n % 3} /s{n % 3}/{n % 7} /end" for n in range(40)]
VIEWS = [hit for n, pages in enumerate(WALKS) for hit in walk(pages, n + 1, 97 * n, gap=20 + n)]


def is_clean(traffic):
    refreshes = sum(step.refreshes for visit in traffic.visits for step in visit.steps)
    return (trails(traffic), refreshes) == (WALKS, 0)


def plausible(hit):
    for name, delay in (("pageview", 0), ("engagement", 9)):
        yield {
            "timestamp": f"{hit.at() + timedelta(seconds=delay):%Y-%m-%d %H:%M:%S}",
            "name": name,
            "user_id": 2**63 + hit.who,
            "session_id": 2**61 + hit.who,
            "hostname": "example.com",
            "pathname": hit.target,
            "referrer": "google.com",
            "screen_size": "Mobile",
        }


def posthog(hit, properties=lambda values: {"properties": values}):
    values = {"$current_url": SITE + hit.target, "$referrer": "$direct", "$device_type": "Mobile"}
    for event, delay in (("$pageview", 0), ("$pageleave", 9)):
        yield {
            "event": event,
            "distinct_id": f"d{hit.who}",
            "created_at": (hit.at() + timedelta(seconds=900 - 99 * len(hit.target))).isoformat(),
            "timestamp": (hit.at() + timedelta(seconds=delay)).isoformat(),
        } | properties(values)


def posthog_as_text(hit):
    return posthog(hit, lambda values: {"properties": json.dumps(values)})


def posthog_flat(hit):
    return posthog(hit, lambda values: {f"properties.{key}": values[key] for key in values})


@pytest.mark.parametrize(
    ("events", "save"),
    [
        *((plausible, save) for save in (as_csv, as_json, as_parquet)),
        *((posthog_as_text, save) for save in (as_csv, as_json, as_parquet)),
        (posthog, as_json),
        (posthog_flat, as_csv),
    ],
)
def test_plausible_and_posthog_need_no_flag(read, events, save):
    traffic = read(save([row for hit in VIEWS for row in events(hit)]))
    assert is_clean(traffic)
    assert (traffic.phone_share, traffic.tally.notes) == (1, [])


@pytest.mark.parametrize("first", ["https://www.google.com/", "/help"])
def test_a_single_page_site_keeps_the_referrer_that_each_visitor_came_with(read, first):
    hits = [hit if hit.who == 1 else replace(hit, referer=first) for hit in VIEWS]
    found = trails(read(as_csv(list(map(ga4, hits)))))
    assert [trail.removeprefix("/help ") for trail in found] == WALKS


def test_going_back_to_a_search_is_a_new_arrival(read):
    hits = [replace(hit, referer="https://www.google.com/") for hit in walk("/x /y", 99, 9000)]
    hits += [replace(hit, referer="https://t.co/") if hit.referer == "-" else hit for hit in VIEWS]
    assert trails(read(as_csv(list(map(ga4, hits))))) == [*WALKS, "/x", "/y"]


def test_umamis_fragment_hides_no_query(read):
    rows = [umami(hit) | {"url_query": "id=7"} for hit in walk("/guide#setup")]
    assert trails(read(as_csv(rows))) == ["/guide?id=7"]


@pytest.mark.parametrize("blank", [0, ""])
def test_a_useless_visitor_column_gives_way_to_a_good_one(read, blank):
    rows = [{"visitorId": blank, "idVisit": row.pop("Visitor")} | row for row in plain(hits=VIEWS)]
    traffic = read(as_csv(rows))
    assert is_clean(traffic)
    assert "Took the column idvisit for the visitor. visitorid " in traffic.tally.notes[0]


@pytest.mark.parametrize("column", ["Visitor", "Time"])
def test_a_constant_column_is_refused_by_name(read, column):
    rows = plain(hits=VIEWS)
    field = column.lower()
    with pytest.raises(MinPathError, match=f"its column {field}: .*--log-fields {field}=NAME"):
        read(as_csv([row | {column: rows[0][column]} for row in rows]))


def test_a_mostly_empty_column_or_a_second_one_is_named(read):
    rows = plain(hits=VIEWS)
    (note,) = read(as_csv(rows[:8] + [row | {"Visitor": ""} for row in rows[8:]])).tally.notes
    assert "visitor is empty in 95% of the rows" in note
    twice = as_csv([row | {"created_at": row["Time"]} for row in rows])
    (note,) = read(twice).tally.notes
    assert "could also be created_at. To choose another, give --log-fields time=NAME" in note
    assert not read(twice, log_fields="time=created_at").tally.notes


@pytest.mark.parametrize("hours", [0, 2, -5, 5.75])
@pytest.mark.parametrize("says_device", [False, True])
def test_phones_count_once_beside_the_journal_in_any_time_zone(tmp_path, hours, says_device):
    rows = [
        matomo(replace(hit, second=hit.second + 1 + 3600 * hours))
        | ({"deviceType": "Smartphone" if hit.who % 2 else "Desktop"} if says_device else {})
        for hit in VIEWS
    ]
    (tmp_path / "export").write_bytes(as_csv(rows))
    (tmp_path / "journal").write_text(text(hit.journal() for hit in VIEWS if hit.who % 2))
    assert sorted(trails(traffic_in(tmp_path))) == sorted(WALKS)


def test_a_time_that_is_only_the_visits_start_gets_a_note(read):
    traffic = read(as_csv(plain(lambda hit: Hit(hit.who, "/").at().isoformat(), VIEWS)))
    assert is_clean(traffic)
    assert "--log-fields time=NAME" in traffic.tally.notes[0]


def unknown_vendor(more, hits=VIEWS):
    return [row | more(hit) for hit, row in zip(hits, plain(hits=hits), strict=True)]


@pytest.mark.parametrize("column", ["type", "name", "event"])
def test_other_events_are_known_in_any_vendors_table(read, column):
    clicks = [replace(hit, second=hit.second + 3) for hit in VIEWS[::3]]
    rows = unknown_vendor(lambda hit: {column: "Page Viewed" if column == "event" else "pageview"})
    assert is_clean(read(as_csv(rows + unknown_vendor(lambda hit: {column: "click"}, clicks))))


def test_events_in_an_unknown_column_get_a_note(read):
    clicks = [replace(hit, second=hit.second + 3) for hit in VIEWS[::3]]
    assert "event=NAME" in read(as_csv(plain(hits=VIEWS + clicks))).tally.notes[0]


@pytest.mark.parametrize("other", [lambda hit: SITE, lambda hit: f"{SITE}/s{hit.who}"])
def test_the_sites_or_the_landing_pages_url_is_not_taken_for_the_views(read, other):
    rows = unknown_vendor(lambda hit: {"URL": other(hit), "page": hit.target})
    assert is_clean(read(as_csv(rows)))


@pytest.mark.parametrize(
    "stand_in",
    [lambda who: who % 4, lambda who: who % 3 and who, lambda who: who if who % 3 else ""],
)
def test_a_column_that_merges_or_loses_many_visitors_gives_way_or_is_named(read, stand_in):
    rows = unknown_vendor(lambda hit: {"Visitor": stand_in(hit.who)})
    assert "--log-fields visitor=NAME" in read(as_csv(rows)).tally.notes[0]
    rows = unknown_vendor(lambda hit: {"Visitor": stand_in(hit.who), "user_id": hit.who})
    assert is_clean(read(as_csv(rows)))


def test_a_query_may_have_a_column_of_its_own(read):
    rows = unknown_vendor(lambda hit: {"query": "?id=7"}, walk("/a"))
    assert trails(read(as_csv(rows))) == ["/a?id=7"]


def test_a_table_with_methods_lists_requests_and_not_only_views(read):
    hits = [*walk("/ /a", asset="/a.css"), Hit(30, "/api", method="POST")]
    assert trails(read(as_csv(unknown_vendor(lambda hit: {"method": hit.method}, hits)))) == [
        "/ /a"
    ]


def test_a_table_whose_rows_start_with_a_path_is_no_trails_file(read):
    rows = [
        {"2Path": hit.target, "Session": hit.who, "Date": hit.at().isoformat()} for hit in VIEWS
    ]
    with pytest.raises(MinPathError, match="target=NAME"):
        read(as_csv(rows))


def test_titles_are_no_urls(read):
    with pytest.raises(MinPathError, match="target=NAME"):
        read(as_csv(unknown_vendor(lambda hit: {"URL": "Home"})))


def test_a_named_key_may_have_spaces(read):
    rows = [{"Page Location": row.pop("URL")} | row for row in plain()]
    assert trails(read(as_json(rows), log_fields="target=Page Location")) == STRAIGHT


def test_a_duration_is_not_taken_for_the_time(read):
    rows = [{"ip": hit.address, "time": 0.25, "url": hit.target, "status": 200} for hit in STORY]
    with pytest.raises(MinPathError, match="--log-fields time="):
        read(as_json(rows))


@pytest.mark.parametrize("name", ["anonymous", 0, -1, "00000000-0000-0000-0000-000000000000"])
def test_those_who_share_a_placeholder_for_an_id_make_no_trail(read, name):
    rows = unknown_vendor(lambda hit: {} if hit.who % 3 else {"Visitor": name})
    traffic = read(as_csv(rows))
    assert trails(traffic) == [pages for who, pages in enumerate(WALKS, 1) if who % 3]
    assert traffic.tally.left_out == {"no visitor's id": 52}


@pytest.mark.parametrize("name", ["alice", "alice@example.com"])
def test_a_keen_reader_with_no_digit_in_their_id_is_no_placeholder(read, name):
    pages = [f"/chapter/{n}" for n in range(60)]
    hits = [*crowd(300, "/ /a"), *walk(" ".join(pages))]
    rows = [
        {"visitor": name if hit.who == 1 else hit.who, "time": hit.at(), "url": hit.target}
        for hit in hits
    ]
    assert " ".join(pages) in trails(read(as_csv(rows)))
