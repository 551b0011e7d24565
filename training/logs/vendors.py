"""Which column of an analytics export holds which field. Names are in lower case."""

from collections.abc import Collection
from itertools import chain

import polars as pl

from minpath.training.logs.fields import Names, column_name
from minpath.training.logs.values import first_of

# A table is a vendor's if it has one of that vendor's names for each of the `NEEDED` fields.
# docs/reference/analytics.md links to where each row comes from.
VENDORS: dict[str, Names] = {
    "GA4": {
        "visitor": ("user_pseudo_id",),
        "time": ("event_timestamp",),
        "target": ("page_location",),
        "referer": ("page_referrer",),
        "event": ("event_name",),
        "device": ("device.category", "device_category"),
    },
    "Matomo": {
        "visitor": ("idvisitor", "visitorid", "idvisit"),
        "time": ("server_time", "timestamp"),
        "target": ("url", "name"),
        "event": ("type",),
        "device": ("devicetype",),
    },
    "Umami": {
        "visitor": ("session_id", "sessionid"),
        "time": ("created_at", "createdat"),
        "target": ("url_path", "urlpath"),
        "query": ("url_query", "urlquery"),
        "referer_host": ("referrer_domain", "referrerdomain"),
        "referer_path": ("referrer_path", "referrerpath"),
        "referer_query": ("referrer_query", "referrerquery"),
        "event": ("event_type", "eventtype"),
    },
    "Plausible": {
        "visitor": ("user_id", "session_id"),
        "time": ("timestamp",),
        "target": ("pathname",),
        "event": ("name",),
        "device": ("screen_size",),
    },
    "PostHog": {
        "visitor": ("distinct_id",),
        "time": ("timestamp",),  # created_at is when PostHog stored the event
        "target": ("properties.$current_url", "$current_url"),
        "referer": ("properties.$referrer", "$referrer"),
        "device": ("properties.$device_type", "$device_type"),
    },
}
NEEDED = ("visitor", "time", "target")

# For any table, the likeliest first. The vendors' names follow these.
_USUAL: Names = {
    "visitor": (
        *("user_pseudo_id", "idvisitor", "visitorid", "visitor_id", "visitor", "session_id"),
        *("sessionid", "client_id", "anonymous_id", "distinct_id", "user_id", "userid", "user"),
        *("idvisit", "visit_id", "session", "anonymousid", "domain_userid", "device_id"),
    ),
    "time": ("event_timestamp", "event_time", "timestamp", "time", "datetime", "ts"),
    "date": ("date",),
    "target": ("page_location", "url", "page_url", "action_url", "page_path", "path", "page"),
    "query": ("query", "query_string", "querystring"),
    "method": ("method", "request_method", "http_method"),
    "host": ("hostname", "host"),
    "referer": ("referrer", "referer", "url_ref"),
    "event": ("event_type", "eventtype", "event_name", "eventname", "event"),
    "device": ("device_type", "device"),
    "status": ("status", "status_code"),
    "agent": ("user_agent", "useragent"),
}
_VIEWS = ("page", "pageview", "page_view")
_AMBIGUOUS = {"name", "type", "screen_size"}  # these mean other things in other tables
# Umami and Matomo number their events, and GoatCounter says whether a row is one.
_PAGE_VIEW = r"page.?view(?:ed)?$|^(?:page|\$?view|action|false|1(?:[.,]0*)?)$"
_ROWS = (_USUAL, *VENDORS.values())
_ANY_TABLE = {
    field: [name for row in _ROWS for name in row.get(field, ()) if name not in _AMBIGUOUS]
    for field in chain(*_ROWS)
}
_ALIASES = {"client": "visitor", "path": "target"}  # as an access log's fields are called

ENOUGH_VIEWS = 20  # fewer may all be one visitor's


class Vocabulary:
    """The vendors' names, under an operator's FIELD=COLUMN pairs."""

    def __init__(self, pairs: Collection[str]) -> None:
        words = (map(column_name, pair.split("=", 1)) for pair in pairs)
        self._given = {_ALIASES.get(field, field): column for field, column in words}
        self.known = {*chain(*_ANY_TABLE.values()), *_AMBIGUOUS, *self._given.values()}
        self._of_events: set[str] = set()  # those of `_AMBIGUOUS` that have named a page view

    def names(self, columns: Collection[str]) -> Names:
        """Each field's names in a table with these columns, the likeliest first."""
        vendor, names = self._vendor(columns), {}
        for field, others in _ANY_TABLE.items():
            listed = dict.fromkeys((*vendor.get(field, ()), *others))
            free = (name for name in listed if name not in self._given.values())
            names[field] = (self._given[field],) if field in self._given else tuple(free)
        return names

    def is_view(self, table: pl.DataFrame) -> pl.Expr:
        """By the name of the row's event, if it has one."""
        if "event" not in self._given:
            named = table.select(word(pl.col(_AMBIGUOUS & {*table.columns})).is_in(_VIEWS).any())
            self._of_events.update(column.name for column in named if column.item())
        names = (*self.names(table.columns)["event"], *sorted(self._of_events))
        event = first_of(name for name in names if name in table)
        return word(event).str.contains(_PAGE_VIEW).fill_null(True)

    def targets(self, views: pl.DataFrame, visitor: Collection[str]) -> tuple[str, ...]:
        """The columns of URLs. One with the site's or the landing page's comes last."""

        def variety(name: str) -> int:
            if name not in views:
                return 0
            return views.filter(pl.col(name).str.contains("/")).n_unique([*{*visitor, name}])

        return tuple(sorted(self.names(views.columns)["target"], key=variety, reverse=True))

    def choose(self, field: str, views: pl.DataFrame) -> tuple[tuple[str, ...], str]:
        """The one column for the visitor or the time, if there is any, and a note if in doubt."""
        names = [name for name in self.names(views.columns)[field] if name in views]
        if not names:
            return (), ""
        faults = {name: _fault(views[name]) for name in names}
        usable = [name for name in names if not faults[name]]
        chosen = (usable or [name for name in names if views[name].count()] or names)[0]
        if fault := faults[names[0]]:
            doubt = f"{names[0]} {fault}"
        elif len(usable) > 1 and chosen not in self._vendor(views.columns).get(field, ()):
            doubt = f"It could also be {' or '.join(usable[1:])}"
        else:
            return (chosen,), ""
        return (chosen,), (
            f"Took the column {chosen} for the {field}. {doubt}. To choose another, give "
            f"--log-fields {field}=NAME."
        )

    def _vendor(self, columns: Collection[str]) -> Names:
        for row in VENDORS.values():
            if all(any(name in columns for name in row[field]) for field in NEEDED):
                return row
        return {}


def word(cells: pl.Expr) -> pl.Expr:
    return cells.str.normalize("NFKC").str.to_lowercase().str.strip_chars(" .\0")


def _fault(values: pl.Series) -> str:
    """Why a column cannot tell visitors or moments apart. Empty if it can."""
    if 10 * values.null_count() > len(values):
        return f"is empty in {values.null_count() / len(values):.0%} of the rows"
    commonest = values.unique_counts().top_k(1)[0]
    if commonest == len(values) > 1 or commonest > max(ENOUGH_VIEWS, len(values) / 10):
        return f"has the same value in {commonest / len(values):.0%} of the rows"
    return ""
