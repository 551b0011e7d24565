"""Prometheus metrics. No label holds a URL, so their number is fixed."""

import os
from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric
from prometheus_client.multiprocess import MultiProcessCollector

from minpath.models.trails.rule import failed
from minpath.proxy.reasons import Reason
from minpath.proxy.visitors.store import Label
from minpath.training.http.purposes import Purpose

_BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"minpath_{name}", meaning, labels, registry=registry)

        self._views = counter("views", "Phones' requests for documents.")
        self._blocks = counter("blocks_added", "Pages that went out with a block.")
        self._hidden = counter("blocks_hidden", "Blocks that a visitor put away.")
        self._refreshes = counter("refreshes", "Requests for the visitor's last page again.")
        self._stalls = counter("stalls", "Pages that failed or were abandoned.")
        self._taken = counter("shortcuts_taken", "Pages reached by a shortcut.")
        self.dropped_lines = counter("dropped_lines", "A replica's journal lines that were lost.")
        skips = counter("skips", "Documents that went out without a block.", "reason")
        latency = Histogram(
            "minpath_request_duration_seconds",
            "From the head of a request to the end of its reply.",
            ("traffic", "code"),
            buckets=_BUCKETS_S,
            registry=registry,
        )
        self._skips = cache(lambda reason: skips.labels(reason.label))
        self._latency = cache(
            lambda page, hundreds: latency.labels("page" if page else "other", f"{hundreds}xx")
        )

    def count(
        self, purpose: Purpose, status: int, label: Label | None, taken: bool, skip: Reason | None
    ) -> None:
        """One request of a phone. `skip` is why it got no block."""
        if purpose == "hide":
            self._hidden.inc()
        if purpose == "view":
            self._views.inc()
            if failed(status):
                self._stalls.inc()
            if label == "refresh":
                self._refreshes.inc()
            if taken:
                self._taken.inc()
        if purpose in ("view", "prefetch"):
            (self._skips(skip) if skip else self._blocks).inc()

    def skipped(self, reason: Reason) -> None:
        self._skips(reason).inc()

    def served(self, phone_page: bool, status: int, seconds: float) -> None:
        self._latency(phone_page, status // 100).observe(seconds)

    def collect(self) -> Iterator[Metric]:
        """The totals of all workers, which keep their figures in files when there are several."""
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            yield from MultiProcessCollector(None).collect()  # type: ignore[no-untyped-call]
        else:
            yield from self._registry.collect()
