"""The fields of a request, and what servers call them.

One vocabulary serves nginx variables, W3C fields and JSON keys. Names are in lower case, a dot
leads into a JSON object, and of the names that a line has, the first listed wins.
"""

import re
import shlex
from collections.abc import Collection, Mapping

from minpath.training.http.purposes import PURPOSE_HEADERS, SCRIPT_HEADERS

Names = Mapping[str, tuple[str, ...]]


def _header(*names: str) -> tuple[str, ...]:
    """Request headers as nginx, Caddy, Traefik, IIS and hand-made layouts log them."""
    spellings: list[str] = []
    for name in map(str.lower, names):
        plain = name.replace("-", "_")
        spellings += f"http_{plain}", f"request.headers.{name}", f"request_{name}", f"cs({name})"
        spellings += name, plain
    return tuple(spellings)


NAMES: Names = {
    "time": (
        *("msec", "startutc", "time_iso8601", "time_local", "ts", "@timestamp", "timestamp"),
        *("time", "time-local", "datetime", "edgestarttimestamp"),
    ),
    "date": ("date", "date-local"),
    "client": (
        *("http_cf_connecting_ip", "request.client_ip", "request.remote_ip", "request.remote_addr"),
        *("clienthost", "clientaddr", "c-ip", "remote_addr", "remote_ip", "client_ip", "clientip"),
        *("client", "remote", "ip"),
    ),
    "forwarded": (
        *_header("x-forwarded-for"),
        *("proxy_add_x_forwarded_for", "forwarded_for", "forwarded", "xff"),
        *_header("x-real-ip"),
    ),
    "user": ("remote_user", "cs-username", "clientusername", "request.headers.authorization"),
    "host": (
        *("x-host-header", "request.host", "requesthost", "cs-host", *_header("host")),
        *("server_name", "vhost", "clientrequesthost"),
    ),
    "request": ("request", "request_line"),
    "method": (
        *("request_method", "request.method", "requestmethod", "cs-method", "method"),
        *("http_method", "clientrequestmethod"),
    ),
    "target": ("request_uri", "request.uri", "requestpath", "clientrequesturi"),
    "path": ("cs-uri", "url", "cs-uri-stem", "uri", "path"),
    "query": ("cs-uri-query", "args", "query_string", "query", "request_query"),
    "status": (
        *("status", "downstreamstatus", "sc-status", "status_code", "response_status"),
        *("edgeresponsestatus", "code"),
    ),
    "size": (
        *("body_bytes_sent", "bytes_sent", "size", "downstreamcontentsize", "sc-bytes", "bytes"),
        "edgeresponsebytes",
    ),
    "referer": (*_header("referer"), *_header("referrer"), "clientrequestreferer"),
    "agent": (*_header("user-agent"), "useragent", "agent", "ua", "clientrequestuseragent"),
    "type": (
        *("sent_http_content_type", "resp_headers.content-type", "downstream_content-type"),
        *("sc-content-type", "edgeresponsecontenttype"),
    ),
    "dest": _header("sec-fetch-dest"),
    "mode": _header("sec-fetch-mode"),
    "purpose": _header(*PURPOSE_HEADERS, "X-Sec-Purpose"),
    "ahead": _header("Next-Router-Prefetch"),
    "frame": _header("Turbo-Frame"),
    "script": _header("x-requested-with"),
    "framework": _header(*SCRIPT_HEADERS),
    "cloudflare": ("clientrequestsource",),  # who asked: `eyeball` is a visitor
    "cloudfront": ("x-edge-location", "x-edge-request-id", "x-edge-result-type", "x-host-header"),
}

KNOWN = frozenset(name for names in NAMES.values() for name in names)

# Those that an operator may name. The last three are in tables of page views.
FIELDS = (*(name for name in NAMES if not name.startswith("cloud")), "visitor", "event", "device")

_NEEDED = {
    "$time_local": ("time", "date"),
    "$remote_addr": ("client", "forwarded"),
    "$request": ("request", "target", "path"),
    "$status": ("status",),
}
_VARIABLE = re.compile(r"\$(\{\w+\}|\w+)")
_DIRECTIVE = re.compile(r"log_format\s+\S+\s+(?:escape=\w+\s+)?")
# Values that hold spaces need a shape, since a space may also be what ends them.
_CHAIN = r"[^\s,]*(?:, ?[^\s,]+)*"
_SHAPES = {
    "status": r"\d{3}",
    "time_local": r"\S+(?: [+-]\d{4})?",
    "request": r"\S+ \S+ HTTP/[\d.]+|.*?",
    "http_x_forwarded_for": _CHAIN,
    "proxy_add_x_forwarded_for": _CHAIN,
}


def column_name(spelled: str) -> str:
    """A column's or a key's name, as names are compared."""
    return "_".join(spelled.strip().strip('"').lower().split())


def mapped(pairs: Collection[str]) -> Names:
    """The vocabulary under an operator's FIELD=KEY pairs, whose keys then mean nothing else."""
    given = [[*map(column_name, pair.split("=", 1))] for pair in pairs]
    taken = {key for _, key in given}
    return {
        field: tuple(key for named, key in given if named == field)
        or tuple(name for name in names if name not in taken)
        for field, names in NAMES.items()
    }


def nginx_pattern(log_format: str) -> str:
    """A regular expression with a group for each known variable of an nginx `log_format`.

    It takes the string, or the whole directive as it stands in nginx.conf.
    """
    layout = log_format.strip()
    if _DIRECTIVE.match(layout) or layout.startswith("'"):
        layout = "".join(shlex.split(_DIRECTIVE.sub("", layout).removesuffix(";")))
    first, *rest = _VARIABLE.split(layout.replace(r"\t", "\t"))
    unused = set(KNOWN)
    pattern = re.escape(first)
    for variable, literal in zip(rest[::2], rest[1::2], strict=True):
        name = variable.strip("{}").lower()
        shape = _SHAPES.get(name, '[^"]*' if literal.startswith('"') else ".*?")
        pattern += f"(?P<{name}>{shape})" if name in unused else f"(?:{shape})"
        pattern += re.escape(literal)
        unused.discard(name)
    for variable, fields in _NEEDED.items():
        if all(name in unused for field in fields for name in NAMES[field]):
            raise ValueError(f"give nginx's log_format string, with {variable} in it")
    return rf"^{pattern}\s*$"
