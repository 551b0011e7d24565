"""Views, blocks and taps, counted from the journal as it grows. Each line is read once.

Visits are made by the trail rule, as for the report, so the two agree even where Redis did not
know of a tap. A visit may go on in later lines, and workers' lines are not quite in order. So a
recent visitor is counted again whenever they have a new line.
"""

import gzip
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache
from pydantic import ValidationError

from minpath.models.files import write_whole
from minpath.models.site.catalog import Catalog
from minpath.models.trails.journal import RECORD, Record
from minpath.models.trails.networks import FEWEST_NETWORKS
from minpath.models.trails.rule import MAX_STEPS, SHOWN, Event, Journey
from minpath.models.trails.steps import Visit
from minpath.models.urls.hidden import MARK, digest_in, looks_secret, without_label

_BATCH_BYTES = 4 << 20
_LATE_S = 600  # a line is written when its reply ends
_MOST_EVENTS = 5 * MAX_STEPS  # kept of one visitor
_LATEST = 50
_MOST_DIGESTS = 10_000

Key = tuple[str, str, str]  # what is counted, the page and any target


class Answered(NamedTuple):
    time: float
    status: int
    page: str


class Day(NamedTuple):
    day: str  # in UTC, as 2026-01-31
    views: int = 0  # of tracked phones, less refreshes
    blocks: int = 0
    taps: int = 0
    hidden: int = 0


@dataclass
class DayCounts:
    """Of one day's file."""

    size: int = -1  # of the file, when it was last read to its end
    read: int = 0  # bytes, uncompressed
    counts: Counter[Key] = field(default_factory=Counter)
    saved: bool = False


def journal_files(journal: Path) -> dict[str, Path]:
    """Each day's file, oldest first. A plain one outranks its compressed copy."""
    paths = [*journal.glob("????-??-??.jsonl.gz"), *journal.glob("????-??-??.jsonl")]
    return dict(sorted({path.name[:10]: path for path in paths}.items()))


class JournalCounts:
    """The counts of past days are kept in the folder `kept`, so a restart reads only the last."""

    def __init__(
        self,
        journal: Path,
        kept: Path | None = None,
        on_visits: Callable[[list[Visit]], None] = lambda visits: None,
    ) -> None:
        self._on_visits = on_visits  # is given a visitor's visits whenever they grow
        self.days: dict[str, DayCounts] = {}
        self._latest: dict[object, Answered] = {}  # oldest first
        self._networks: set[int | None] = set()
        # By digest. Each worker hides a new page's name until it has seen several people ask.
        self._pages: LRUCache[str, str] = LRUCache(_MOST_DIGESTS)
        self._journal, self._kept = journal, kept
        self._recent: dict[str, tuple[list[Event], list[Key]]] = {}  # the longest idle first

    def count_new_lines(self, idle_s: float, catalog: Catalog) -> bool:
        """Count a batch of new lines. Gives False if there was no news."""
        files = journal_files(self._journal)
        if self._forget_all_but(files):
            return True
        for day, path in files.items():
            if day not in self.days:
                self.days[day] = self._load(day)
            own = self.days[day]
            with suppress(FileNotFoundError):
                if own.size != (size := path.stat().st_size):
                    records, length, at_end = _batch(path, own.read, size)
                    own.read, own.size = own.read + length, size if at_end else -1
                    own.saved = False
                    self._count(records, own.counts, idle_s, catalog)
                    return True
            if day != next(reversed(files)):
                self._save(day)
        return False

    @property
    def latest(self) -> list[Answered]:
        return list(self._latest.values())

    @property
    def caught_up(self) -> bool:
        days = journal_files(self._journal)
        return all(day in self.days and self.days[day].size >= 0 for day in days)

    def totals(self, days: int | None = None) -> Counter[Key]:
        """Of the last so many days, or of all."""
        total: Counter[Key] = Counter()
        for day in sorted(self.days, reverse=True)[:days]:
            total.update(self.days[day].counts)
        return total

    def by_day(self) -> list[Day]:
        return [
            Day(day, *(own.counts[what, "", ""] for what in Day._fields[1:]))
            for day, own in sorted(self.days.items())
            if own.counts
        ]

    def _count(
        self, records: list[Record], counts: Counter[Key], idle_s: float, catalog: Catalog
    ) -> None:
        arrived: dict[str, list[Event]] = defaultdict(list)
        self._pages.update((one["digest"], one["page"]) for one in records if "digest" in one)
        for record in records:
            arrived[record["visitor"]].append(_event(record, self._pages, catalog))
        networks = {record["visitor"]: record.get("network") for record in records}
        for visitor, events in arrived.items():
            before, counted = self._recent.pop(visitor, ([], []))
            events = sorted(before + events)
            visits = Journey(events, idle_s, catalog).visits
            for visit in visits:
                visit.visitor, visit.network = visitor, networks[visitor]
            self._on_visits(visits)
            keys = list(_counted(events, visits))
            counts.subtract(counted)
            counts.update(keys)
            if len(events) <= _MOST_EVENTS:
                self._recent[visitor] = events, keys
        self._note_answers(records)
        since = records[-1]["time"] - idle_s - _LATE_S if records else 0
        idle = takewhile(lambda one: self._recent[one][0][-1].time < since, self._recent)
        for visitor in list(idle):
            del self._recent[visitor]

    def _note_answers(self, records: list[Record]) -> None:
        """Only the proxy knows what the origin answered, and each network counts once."""
        self._networks.update(record.get("network") for record in records)
        by_network, latest = len(self._networks) >= FEWEST_NETWORKS, self._latest
        for record in records:
            if "reported" not in record:
                source = (by_network and record.get("network")) or object()
                latest.pop(source, None)
                latest[source] = Answered(record["time"], record["status"], record["page"])
        self._latest = dict(list(latest.items())[-_LATEST:])

    def _forget_all_but(self, files: Mapping[str, Path]) -> bool:
        """No URL is kept for longer than the journal keeps it."""
        for path in self._kept.glob("????-??-??.json") if self._kept else ():
            if path.stem not in files:
                path.unlink()
        gone = self.days.keys() - files.keys()
        for day in gone:
            del self.days[day]
        if not files:
            self._recent.clear()
            self._latest.clear()
        return bool(gone)

    def _save(self, day: str) -> None:
        own = self.days[day]
        if self._kept and not own.saved:
            path, own.saved = self._kept / f"{day}.json", True
            rows = [(*key, count) for key, count in own.counts.items() if count]
            write_whole(path, json.dumps([own.size, own.read, rows]).encode(), private=True)

    def _load(self, day: str) -> DayCounts:
        """A day whose file is missing or damaged is counted again."""
        with suppress(OSError, ValueError, TypeError):
            if self._kept:
                size, read, rows = json.loads((self._kept / f"{day}.json").read_bytes())
                counts = Counter({(what, page, to): count for what, page, to, count in rows})
                return DayCounts(size, read, counts, saved=True)
        return DayCounts()


def _batch(path: Path, start: int, size: int) -> tuple[list[Record], int, bool]:
    """Whole lines, their length, and whether no more follow. One that is being written waits."""
    data, zipped = b"", path.suffix == ".gz"
    # Seeking in gzip is slow, so its batches are larger.
    most = 16 * _BATCH_BYTES if zipped else max(0, min(size - start, _BATCH_BYTES))
    with (
        suppress(OSError, EOFError, zlib.error),
        (gzip.open if zipped else open)(path, "rb") as file,
    ):
        file.seek(start)
        data = file.read(most)
    at_end = len(data) < (most if zipped else _BATCH_BYTES)
    length = data.rfind(b"\n") + 1 or (0 if at_end else len(data))  # no record is that long
    return [*filter(None, map(_record, data[:length].splitlines()))], length, at_end


def _record(line: bytes) -> Record | None:
    try:
        return RECORD.validate_json(line)
    except ValidationError:
        return None


def _event(record: Record, pages: Mapping[str, str], catalog: Catalog) -> Event:
    names = [record["page"], record["referer"], *record["offered"]]
    if MARK in "".join(names):
        names = [pages.get(digest_in(name), name) for name in names]
    if record["v"] == 1:
        names = [f"/{MARK}" if looks_secret(name) else name for name in names]
    page, referer, *offered = map(catalog.canonical, names)
    return Event(record["time"], page, referer, record["status"], record["event"], (*offered,))


def _counted(events: list[Event], visits: list[Visit]) -> Iterator[Key]:
    shown = {event.page for event in events if event.status in SHOWN}
    for visit in visits:
        for step in visit.steps:
            if step.requested and step.page in shown:
                yield from (("views", "", ""), ("viewed", without_label(step.page), ""))
            if step.offered:
                yield "blocks", "", ""
                yield from (("shown", step.page, target) for target in step.offered)
            if step.taken and step.parent:
                yield from (("taps", "", ""), ("taken", step.parent.page, step.page))
            if step.hid:
                yield "hidden", "", ""


def views_in(counts: Mapping[Key, int]) -> dict[str, int]:
    return {
        page: count for (what, page, _), count in counts.items() if what == "viewed" and count > 0
    }
