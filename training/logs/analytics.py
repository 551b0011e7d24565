"""Analytics exports: tables of page views, each with a visitor, a time and a URL.

A script in a browser reported each row, so it is a person's view of a page. What a spreadsheet has
done to a table is undone where it can be, and refused where it cannot.
"""

import re
from collections.abc import Collection, Iterable, Iterator

import polars as pl

from minpath.training.logs.clocks import TWO_WAY_DATE, sheet_seconds
from minpath.training.logs.columns import HOST, per_value
from minpath.training.logs.files import LogFile, UnreadableLogError
from minpath.training.logs.json_lines import flattened, json_columns, schema_for
from minpath.training.logs.settings import LogSettings
from minpath.training.logs.table import as_table
from minpath.training.logs.values import DATED_TIME, as_method, as_status, first_of, with_query
from minpath.training.logs.vendors import ENOUGH_VIEWS, NEEDED, Vocabulary, word

_ACTION = re.compile(r"(\w+)_\(actiondetails_(\d+)\)|actiondetails_(\d+)_(\w+)")
_ACTION_KEYS = ("type", "url", "timestamp")
_NESTED = {
    "event_params": pl.List(
        pl.Struct({"key": pl.String, "value": pl.Struct({"string_value": pl.String})})
    ),
    "actionDetails": pl.List(pl.Struct(dict.fromkeys(_ACTION_KEYS, pl.String))),
}
_PHONES = ("mobile", "smartphone", "phablet", "feature phone", "phone")
_NULLS = ("NULL", "null", "\\N", "(not set)", "$direct")
_EXPONENT = r"^\d(?:[.,]\d{0,8})?E\+\d+$"  # too few digits are left
_AGAIN = "export it again, and do not save it from a spreadsheet"


class Export:
    """One file's columns, as rows of the table. Other events than views have no method."""

    def __init__(self, source: LogFile, settings: LogSettings, notes: list[str]) -> None:
        self._notes = notes
        self._source = source
        self._phones = (*_PHONES, "tablet") if settings.tablets else _PHONES
        self._vocabulary = Vocabulary(settings.log_fields)
        known = self._vocabulary.known
        self._inner = [name.split(".", 1) for name in known if "." in name]
        self._wanted = {*known, *(outer for outer, _ in self._inner), *map(str.lower, _NESTED)}
        self._chosen: dict[str, tuple[str, ...]] = {}  # where several columns may do
        self._day_first = True
        self._other_event: str | None = None

    def wants(self, column: str) -> bool:
        if action := _ACTION.fullmatch(column):
            return (action[1] or action[4]) in _ACTION_KEYS
        return column in self._wanted

    def missing(self, columns: Collection[str]) -> list[str]:
        """The fields that a table needs, and these columns lack."""
        if not any(map(self.wants, columns)):  # as in each line of a log, which is quick to tell
            return [*NEEDED]
        have = {*columns, *(f"{outer}.{key}" for outer, key in self._inner if outer in columns)}
        if "event_params" in have:
            have.add("page_location")
        if "actiondetails" in have or any(map(_ACTION.fullmatch, have)):
            have |= {*_ACTION_KEYS}
        names = dict(self._vocabulary.names(have))
        names["time"] += names["date"]
        return [field for field in NEEDED if have.isdisjoint(names[field])]

    def from_json(self, lines: pl.Series) -> pl.DataFrame:
        schema = schema_for(self._wanted, lines)
        return json_columns(lines, {key: _NESTED.get(key, dtype) for key, dtype in schema.items()})

    def rows(self, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Each row comes with a `line`, to show if it is broken."""
        waiting: list[pl.DataFrame] = []
        settled = False
        for batch in batches:
            waiting.append(self._fields(_a_row_for_each_view(self._with_inner_keys(batch))))
            dates = waiting[-1]["time"].str.extract_groups(TWO_WAY_DATE).struct.unnest()
            first, second = (part.cast(pl.Int8).drop_nulls() for part in dates)
            if not settled and ((first > 12).any() or (second > 12).any()):
                settled, self._day_first = True, bool((first > 12).any())
            if settled or (len(waiting) == 1 and (first == second).all()):
                yield from map(self._requests, waiting)
                waiting.clear()
        if waiting:
            times = waiting[0]["time"]
            raise self._refusal(
                f"dates that can be read two ways, such as {_example(times, TWO_WAY_DATE)}",
                "give the column the format yyyy-mm-dd hh:mm:ss, and save it again",
            )
        if self._other_event and not self._chosen:
            raise self._refusal(
                f"no page views, only events such as {self._other_event[:40]!a}",
                "export those called page_view, or name the column with --log-fields event=NAME",
            )

    def _with_inner_keys(self, batch: pl.DataFrame) -> pl.DataFrame:
        """A cell may hold an object as JSON text."""
        return batch.with_columns(
            pl.col(outer).str.json_path_match(f"$['{key}']").alias(f"{outer}.{key}")
            for outer, key in self._inner
            if batch.schema.get(outer) == pl.String and batch[outer].str.starts_with("{").any()
        )

    def _fields(self, columns: pl.DataFrame) -> pl.DataFrame:
        texts = columns.select(_as_text(column) for column in columns)
        texts = texts.select(first_of([name], _NULLS).alias(name) for name in texts.columns)
        viewed = self._vocabulary.is_view(texts)
        if not self._chosen and len(views := texts.filter(viewed)):
            self._chosen = {field: self._choose(field, views) for field in ("visitor", "time")}
            self._chosen["target"] = self._vocabulary.targets(views, self._chosen["visitor"])
        fields = {
            field: first_of(name for name in names if name in texts)
            for field, names in {**self._vocabulary.names(texts.columns), **self._chosen}.items()
        }
        return texts.select(**fields, viewed=viewed).with_columns(time=DATED_TIME)

    def _choose(self, field: str, views: pl.DataFrame) -> tuple[str, ...]:
        chosen, note = self._vocabulary.choose(field, views)
        if note and len(views) >= ENOUGH_VIEWS and views[chosen[0]].n_unique() == 1:
            self._refuse_rounded(field, views[chosen[0]])
            raise self._refusal(
                f"the same {field} in every row of its column {chosen[0]}",
                f"export one that varies, and name it with --log-fields {field}=NAME",
            )
        self._notes += filter(None, [note])
        return chosen

    def _requests(self, fields: pl.DataFrame) -> pl.DataFrame:
        viewed = pl.col("viewed")
        status = as_status(pl.col("status"))
        # Umami keeps the fragment with the path, and the query apart.
        target = _with_scheme(with_query(pl.col("target").str.replace("#.*", ""), "query"))
        source = with_query(pl.col("referer_path").str.replace("#.*", ""), "referer_query")
        on_host = pl.concat_str("referer_host", source, ignore_nulls=True)
        whole = ~viewed | (~pl.col("visitor").str.contains(_EXPONENT) & target.is_not_null())
        seconds = per_value(fields["time"], lambda times: sheet_seconds(times, self._day_first))
        fields = fields.with_columns(seconds=seconds)
        self._refuse_mangled(fields.filter(viewed))
        self._other_event = self._other_event or next(iter(fields.filter(~viewed)["event"]), None)
        if seconds.drop_nulls().is_sorted(descending=True) and seconds.n_unique() > 1:
            fields = fields.reverse()
        rows = fields.select(
            "host",
            "agent",
            time=pl.when(whole).then("seconds"),
            client="visitor",
            method=pl.when(viewed).then(as_method(pl.col("method"))),
            target=target,
            referer=_with_scheme(pl.coalesce("referer", on_host.replace("", None))),
            phone=word(pl.col("device")).is_in(self._phones),
            status=pl.when(status.is_between(100, 599)).then(status).otherwise(200),
            credentials=False,
            kind=pl.when(pl.col("method").is_null()).then(pl.lit("document")),  # else a request
            fragment=pl.col("target").str.extract("#(.*)").fill_null(""),
        )
        line = pl.concat_str(pl.col("visitor", "time", "target").fill_null(""), separator=" ")
        return as_table(rows).hstack(fields.select(line=line))

    def _refuse_rounded(self, field: str, values: pl.Series) -> None:
        if 20 * values.str.contains(_EXPONENT).sum() > len(values):
            example = _example(values, _EXPONENT)
            raise self._refusal(f"{field}s that were rounded, such as {example}", _AGAIN)

    def _refuse_mangled(self, views: pl.DataFrame) -> None:
        times, seconds = views["time"], views["seconds"]
        for field in ("time", "visitor"):
            self._refuse_rounded(field, views[field])
        if 2 * seconds.count() < times.count():
            example = _example(times.filter(seconds.is_null()))
            raise self._refusal(
                f"times with no known form or no time of day, such as {example}",
                "write them as yyyy-mm-dd hh:mm:ss, or give --log-fields time=NAME",
            )
        urls = views.select(_with_scheme(pl.col("target")).str.contains("^/|://")).to_series()
        if len(views) >= ENOUGH_VIEWS and not urls.any():
            raise self._refusal("no URLs or paths", "give --log-fields target=NAME")
        if any(urls.str.contains("\ufffd").any() for urls in views.select("target", "referer")):
            raise self._refusal("URLs that are not UTF-8 text", "save it as CSV UTF-8")
        steps = views.select(step=pl.col("seconds").diff().over("visitor"))["step"]
        in_order = (steps >= 0).all() or seconds.drop_nulls().is_sorted(descending=True)
        if (seconds % 60 == 0).all() and (steps == 0).any() and not in_order:
            raise self._refusal(
                f"times with no seconds, such as {_example(times)}, and its rows are in no order",
                _AGAIN,
            )

    def _refusal(self, fault: str, fix: str) -> UnreadableLogError:
        return self._source.refusal(f"has {fault}: {fix}")


def _a_row_for_each_view(columns: pl.DataFrame) -> pl.DataFrame:
    """GA4 keeps an event's URLs in a list of parameters, and Matomo's API a visit in one row."""
    columns = flattened(columns)
    if columns.schema.get("event_params") == pl.List:
        key, value = pl.element().struct["key"], pl.element().struct["value"].struct["string_value"]
        columns = columns.with_columns(
            pl.col("event_params").list.eval(value.filter(key == name)).list.first().alias(name)
            for name in ("page_location", "page_referrer")
        )
    actions: dict[int, dict[str, list[str]]] = {}
    for match in filter(None, map(_ACTION.fullmatch, columns.columns)):
        actions.setdefault(int(match[2] or match[3]), {})[match[1] or match[4]] = [match[0]]
    if actions:
        structs = [
            pl.struct(first_of(names.get(key, [])).alias(key) for key in _ACTION_KEYS)
            for _, names in sorted(actions.items())
        ]
        taken = pl.concat_list(structs).list.filter(pl.element().struct["timestamp"].is_not_null())
        wide = filter(_ACTION.fullmatch, columns.columns)
        columns = columns.with_columns(actiondetails=taken).drop(wide)
    if columns.schema.get("actiondetails") == pl.List:
        action = pl.col("actiondetails").struct.field(*_ACTION_KEYS)
        columns = columns.explode("actiondetails").with_columns(action)
    return columns.select(name for name, dtype in columns.schema.items() if not dtype.is_nested())


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Datetime:
        column = column.dt.epoch("us")
    if column.dtype == pl.Binary:  # Matomo's idvisitor
        return column.bin.encode("hex")
    return column.cast(pl.String)


def _with_scheme(urls: pl.Expr) -> pl.Expr:
    """Matomo, Umami and Plausible keep a URL without it."""
    return urls.str.replace(rf"^{HOST}(?:[/?]|$)", "https://${0}")


def _example(values: pl.Series, pattern: str = "") -> str:
    return ascii(values.filter(values.str.contains(pattern))[0][:40])
