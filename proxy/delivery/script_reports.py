"""What the script sends to its endpoint, and the requests that are refused."""

import asyncio
from typing import Annotated, Literal

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from minpath.models.pages import host_of, split_url

MAX_BYTES = 8192
WAIT_S = 10


class Report(BaseModel, strict=True):
    event: Literal["view", "reload", "back", "hide"]
    page: Annotated[str, Field(pattern=r"^/[!-~]*$")]  # browsers escape all else
    referer: Annotated[str, Field(pattern=r"^[!-~]*$")] = ""
    status: Literal[200] | Annotated[int, Field(ge=400, le=599)] = 200
    viewport: str = ""  # the content of the page's <meta>
    asks_secret: bool = False  # the page has a field for a password or a card number


class Refused(Exception):
    def __init__(self, status: int, why: str) -> None:
        super().__init__(why)
        self.status = status


async def read_report(request: web.BaseRequest, host: str) -> Report:
    """Raises Refused. Another site's page cannot send JSON without a preflight, which fails."""
    if request.method != "POST":
        raise Refused(405, "Send a POST.")
    if not _is_from_own_page(request, host):
        raise Refused(403, "Only the site's own pages may report.")
    if request.content_type != "application/json" or "Content-Encoding" in request.headers:
        raise Refused(415, "Send application/json, uncompressed.")
    try:
        return Report.model_validate_json(await _small_body(request))
    except ValidationError:
        raise Refused(400, 'Send an object such as {"event": "view", "page": "/"}.') from None


def _is_from_own_page(request: web.BaseRequest, host: str) -> bool:
    """Sec-Fetch-Site comes only over https and on loopback, but Origin with every POST."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site == "same-origin"
    origin = split_url(request.headers.get("Origin", ""))
    return origin is not None and host_of(origin[0]) == host_of(host)


async def _small_body(request: web.BaseRequest) -> bytes:
    body = b""
    try:
        async with asyncio.timeout(WAIT_S):
            while max(len(body), request.content_length or 0) <= MAX_BYTES:
                if not (chunk := await request.content.read(MAX_BYTES)):
                    return body
                body += chunk
    except TimeoutError:
        raise Refused(408, f"Send the report within {WAIT_S} seconds.") from None
    except web.RequestPayloadError:
        raise Refused(400, "The body is malformed.") from None
    raise Refused(413, f"Send at most {MAX_BYTES} bytes.")
