"""Which column of an analytics export holds which field. Names are in lower case."""

from collections.abc import Collection

import polars as pl

from minpath.training.logs.fields import Names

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
        *("idvisit", "visit_id", "session"),
    ),
    "time": ("event_timestamp", "event_time", "timestamp", "time", "datetime", "ts"),
    "date": ("date",),
    "target": ("page_location", "url", "page_url", "action_url", "page_path", "path", "page"),
    "host": ("hostname", "host"),
    "referer": ("referrer", "referer", "url_ref"),
    "event": ("event_type", "eventtype", "event_name", "eventname", "event"),
    "device": ("device_type", "device"),
    "status": ("status", "status_code"),
    "agent": ("user_agent", "useragent"),
}
_AMBIGUOUS = ("name", "type", "screen_size")  # these mean other things in other tables
_FIELDS = dict.fromkeys(field for row in (_USUAL, *VENDORS.values()) for field in row)
_ALIASES = {"client": "visitor", "path": "target"}  # as an access log's fields are called

ENOUGH_VIEWS = 20  # fewer may all be one visitor's


class Vocabulary:
    """The vendors' names, under an operator's FIELD=COLUMN pairs."""

    def __init__(self, pairs: Collection[str]) -> None:
        words = (["_".join(word.lower().split()) for word in pair.split("=", 1)] for pair in pairs)
        self._given = {_ALIASES.get(field, field): column for field, column in words}
        rows = (_USUAL, *VENDORS.values())
        self.known = {name for row in rows for names in row.values() for name in names}
        self.known.update(self._given.values())

    def names(self, columns: Collection[str]) -> Names:
        """Each field's names in a table with these columns, the likeliest first."""
        vendor, names = self._vendor(columns), {}
        for field in _FIELDS:
            others = (name for row in (_USUAL, *VENDORS.values()) for name in row.get(field, ()))
            listed = (*vendor.get(field, ()), *(name for name in others if name not in _AMBIGUOUS))
            free = (name for name in dict.fromkeys(listed) if name not in self._given.values())
            names[field] = (self._given[field],) if field in self._given else tuple(free)
        return names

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
        def fits(row: Names) -> bool:
            return all(any(name in columns for name in row[field]) for field in NEEDED)

        return next(filter(fits, VENDORS.values()), {})


def _fault(values: pl.Series) -> str:
    """Why a column cannot tell visitors or moments apart. Empty if it can."""
    if 2 * values.null_count() > len(values):
        return "is mostly empty"
    if values.n_unique() == 1 < len(values):
        return "has the same value in every row"
    if len(values) >= ENOUGH_VIEWS and 2 * values.unique_counts().top_k(1)[0] > len(values):
        return "has the same value in most rows"
    return ""
