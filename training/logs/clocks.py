"""Times as servers, databases and spreadsheets write them, as seconds since the epoch."""

import polars as pl

_CLOCKS = (
    "%d/%b/%Y:%H:%M:%S%.f %z",
    "%Y-%m-%dT%H:%M:%S%.f%#z",
    "%Y-%m-%d %H:%M:%S%.f%#z",
    # With no zone, UTC is as good as any: only gaps and order matter.
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%d/%b/%Y:%H:%M:%S%.f",
    "%Y/%m/%d %H:%M:%S%.f",  # Caddy's `time_format wall`
)
_SHEET_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%y", "%d.%m.%Y", "%d %b %Y", "%d-%b-%y", "%b %d %Y")
_DAY_FIRST, _MONTH_FIRST = ("%d/%m/%y", "%d/%m/%Y"), ("%m/%d/%y", "%m/%d/%Y")
_TIMES_OF_DAY = ("%H:%M:%S%.f", "%I:%M:%S%.f %p")
_SERIAL_1970 = 25_569  # a spreadsheet counts days from 30 December 1899
_YEARS = (6e8, 4e9)  # 1989 to 2096; a smaller count is some duration

TWO_WAY_DATE = r"^(\d\d?)[/-](\d\d?)[/-](?:\d\d){1,2}\b"


def seconds(times: pl.Series) -> pl.Series:
    """From any of a server's clocks, or from a count in s, ms, µs or ns."""
    count = times.cast(pl.Float64, strict=False)
    counted = count / 1000 ** ((count.log10() - 8) // 3).clip(0)
    return _by_clocks(counted.set(~counted.is_between(*_YEARS), None), times, _CLOCKS)


def sheet_seconds(times: pl.Series, day_first: bool) -> pl.Series:
    """Also in a spreadsheet's spellings. A day with no time of day is none."""
    grouped = times.str.contains(r"^\d{1,3}(?:[,.'\s]\d{3}){3,}$")
    times = times.str.replace_all(r"\D", "").zip_with(grouped, times) if grouped.any() else times
    times = times.str.replace(r" ?UTC$", "").str.replace(r"(\d),(\d+(?:E\+\d+)?)$", "${1}.${2}")
    serial = times.cast(pl.Float64, strict=False)
    timed = times.str.contains(".", literal=True) & serial.is_between(30_000, 80_000)
    by_serial = ((serial - _SERIAL_1970) * 86_400).round(2)
    found = pl.select(pl.when(timed).then(by_serial).otherwise(seconds(times))).to_series()
    if found.has_nulls():
        times = (
            times.str.replace_all(r"[,\s]+", " ")
            .str.replace(r"^(\d\d?)-(\d\d?)-(\d{2,4}) ", "${1}/${2}/${3} ")
            .str.replace(r"[T ](\d\d?:\d\d)( [AaPp][Mm])?$", " ${1}:00${2}")
        )
        days = (*(_DAY_FIRST if day_first else _MONTH_FIRST), *_SHEET_DAYS)
        found = _by_clocks(found, times, tuple(f"{d} {t}" for d in days for t in _TIMES_OF_DAY))
    return pl.select(pl.when(found.is_between(*_YEARS)).then(found)).to_series()


def _by_clocks(found: pl.Series, times: pl.Series, clocks: tuple[str, ...]) -> pl.Series:
    for clock in clocks:
        if found.has_nulls():
            moments = times.str.to_datetime(clock, time_unit="us", strict=False)
            found = found.fill_null(moments.dt.epoch("us") / 1e6)
    return found
