"""Why a file cannot be read, in one line that names a fix and shows nothing private."""

import re

import polars as pl

from minpath.training.logs.files import LogFile, NotALogError

_SIGNATURES = {
    b"PK\x03\x04": "is a zip file: unzip it or, if it is a spreadsheet, save it as CSV",
    b"\x1f\x8b\x08": "is compressed twice: unpack it once",
    b"7z\xbc\xaf": "is a 7z archive: unpack it",
    b"\xd0\xcf\x11\xe0": "is an old Office file: save it as CSV",
}
_CONTROLS = re.compile(rb"[\x01-\x08\x0e-\x1a]")
_URL = re.compile(r"""(?:https?://|(?<![\w/])/)[^\s"]*|[^\s"]*(?:\?|@|%40)[^\s"]*""")
_TOTAL = r"""^"?(?:/|https?://)[^\s,;]*(?:[,;\t]"?[\d.:]+%?"?)+\s*$"""
_WORDS = {"visitor": "the visitor", "time": "the time", "target": "the URL"}


def refuse_if_no_text(source: LogFile) -> None:
    head = source.start[:4096]
    faults = [fault for signature, fault in _SIGNATURES.items() if head.startswith(signature)]
    if head[257:262] == b"ustar":
        faults.append("is a tar archive: unpack it, and give the folder")
    if head.startswith((b"\xff\xfe", b"\xfe\xff")) and b"\0" in head[2:4]:
        faults.append("is UTF-16 text: save it as UTF-8")
    if re.match(rb'\s*\[\s*\{\s*"', head):
        faults.append("is one JSON array: give an object a line, as from jq -c '.[]'")
    if faults:  # any of these may well hold a log
        raise source.refusal(faults[0])
    if 20 * len(_CONTROLS.findall(head)) > len(head):
        raise NotALogError(
            f"{source.name} is not text: give a log that is plain, gzip, bzip2, xz or zstd."
        )


def refuse_if_totals(source: LogFile, lines: pl.Series) -> None:
    """`/sport,120` would pass for a trail of one page, but a trails file has no header."""
    totals = lines.str.contains(_TOTAL)
    if 2 * totals.sum() >= len(lines) > 1 and not lines[0].startswith(("/", "http")):
        raise source.refusal(
            "has totals for each page, which hold no trails: export a row for each view, with a "
            "visitor, a time and a URL"
        )


def unknown_format(source: LogFile, line: str, log_format: str | None) -> NotALogError:
    if line.startswith("{"):
        fix = (
            "name its keys with --log-fields time=KEY,client=KEY,target=KEY,status=KEY, or with "
            "visitor=KEY for client and status if it lists page views"
        )
    elif "\thttp.log.access" in line:
        fix = "it is Caddy's console format, so give Caddy's log directive `format json`"
    elif log_format:
        fix = "check --log-format against it"
    else:
        fix = (
            "describe a log's layout with --log-format, or name a table's columns with "
            "--log-fields visitor=NAME,time=NAME,target=NAME"
        )
    shown = fit_to_show(line)[:80]
    return NotALogError(f"{source.name} is in no known log format (a line reads {shown!a}): {fix}.")


def lacks_columns(source: LogFile, fields: list[str]) -> NotALogError:
    return NotALogError(
        f"{source.name} has no known column for {' or '.join(map(_WORDS.__getitem__, fields))}: "
        f"export one, or name it with --log-fields {','.join(f'{field}=NAME' for field in fields)}."
    )


def fit_to_show(line: str) -> str:
    """A line without its URLs, which may be one person's."""
    return _URL.sub("...", line[:1000].replace("\\/", "/"))
