"""Where the data folder is while `data_dir` is unset, so that two sites never share one.

It is named after the origin. One origin may serve several sites, so the first to start claims that
folder, and each other site gets one that is named after itself too.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from minpath.models.urls.pages import is_loopback

_CLAIM = "site.txt"
_JOURNAL_BYTES_READ = 2**16


def default_folder(origin: str, site: Sequence[str]) -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    shared = Path(state, "minpath", _slug(origin))
    names = [_name(url) for url in site]
    own = [shared.with_name(f"{shared.name}--{_slug(name)}") for name in names]
    if existing := [*filter(os.path.isdir, own)]:
        return existing[0]
    return own[0] if names and _is_another_sites(shared, names) else shared


def claim_default_folder(origin: str, site: Sequence[str]) -> Path:
    """If two sites start at once, the one whose claim comes second finds the other's."""
    with suppress(OSError):
        if site:
            folder = default_folder(origin, site)
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not (folder / _CLAIM).exists():
                with (folder / _CLAIM).open("a") as claim:
                    print(*map(_name, site), file=claim)
    return default_folder(origin, site)


def _is_another_sites(folder: Path, names: list[str]) -> bool:
    """A folder that nobody has claimed belongs to the public hosts in its journal."""
    with suppress(OSError, IndexError):
        claimed = (folder / _CLAIM).read_text(errors="replace").splitlines()[0]
        return set(claimed.split()).isdisjoint(names)
    with suppress(OSError, ValueError), max(folder.glob("journal/*.jsonl")).open("rb") as day:
        hosts = re.findall(r'"host": ?"([^"]+)"', day.read(_JOURNAL_BYTES_READ).decode("latin-1"))
        public = {_name(host) for host in hosts if not is_loopback(host)}
        return bool(public) and public.isdisjoint(name.partition("/")[0] for name in names)
    return False


def _name(url: str) -> str:
    """A site stays the same when it moves to https or to www."""
    return url.rpartition("://")[2].lower().removeprefix("www.")


def _slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text)
