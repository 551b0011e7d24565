"""Whether a URL or a reply is a page. The proxy, the log readers and the crawl all ask here."""

import re
from enum import StrEnum, auto
from functools import lru_cache


class FileKind(StrEnum):
    """What something is that is no page."""

    ASSET = auto()  # a page loads it for its looks
    DATA = auto()  # a program reads it
    DOWNLOAD = auto()  # a person asks for it, and the browser stays where it was


_EXTENSIONS = {
    FileKind.ASSET: "css js mjs png jpg jpeg jpe gif webp avif svg ico bmp xbm woff woff2 ttf otf "
    "eot",
    FileKind.DATA: "json xml rss atom rdf txt map webmanifest wasm swf class m3u8 ts m4s vtt ics",
    FileKind.DOWNLOAD: "pdf ps eps doc docx xls xlsx ppt pptx odt ods rtf wpd wp5 csv epub zip gz "
    "tgz bz2 xz zst 7z rar tar log sql exe msi dmg pkg deb rpm apk jar whl iso bin tif tiff "
    "mp3 mp4 m4a m4v mkv mpg mpeg mov avi webm ogg wav flac",
}
_KIND_OF_EXTENSION = {end: kind for kind, ends in _EXTENSIONS.items() for end in ends.split()}
_EXTENSION = re.compile(r"[^?#;]*\.([A-Za-z0-9]+)(?:[?#;]|$)")
_ASSET_TYPE = re.compile(r"^(?:image|font)/|css|javascript")
_XHTML_TYPES = ("application/xhtml+xml", "application/vnd.wap.xhtml+xml")


def kind_of_url(target: str) -> FileKind | None:
    """A guess by the extension, for when no reply is at hand. None if it may be a page."""
    match = _EXTENSION.match(target)
    return _KIND_OF_EXTENSION.get(match[1].lower()) if match else None


@lru_cache(maxsize=64)  # a site has few types
def kind_of_reply(content_type: str, disposition: str = "") -> FileKind | None:
    """By the reply's Content-Type and Content-Disposition. None if it is a page."""
    # A disposition that a browser does not know counts as an attachment (RFC 6266, 4.2).
    how = _bare(disposition)
    if how not in ("", "inline") and "=" not in how:
        return FileKind.DOWNLOAD
    media = _bare(content_type)
    if media == "text/html" or media in _XHTML_TYPES:
        return None
    return FileKind.ASSET if _ASSET_TYPE.search(media) else FileKind.DATA


@lru_cache(maxsize=64)
def is_xhtml(content_type: str) -> bool:
    return _bare(content_type) in _XHTML_TYPES


def _bare(header: str) -> str:
    return header.partition(";")[0].strip().lower()
