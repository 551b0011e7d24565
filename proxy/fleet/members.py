"""What each serving process reports of itself, and what a primary concludes from the reports."""

import os
import socket
import time
from collections import defaultdict
from dataclasses import dataclass

from pydantic import BaseModel

from minpath.proxy.settings import Settings

ALIVE_S = 5  # a primary that has been silent for longer leaves its work to the next
MISSING_S = 30  # a replica that has been silent for longer is a problem
FORGET_AFTER_S = 3600


class Report(BaseModel):
    """A server's workers have the same `name` and `started`."""

    name: str
    started: float
    pid: int
    replica: bool
    stopped: bool = False
    model: str = ""  # its version
    trained_at: float | None = None
    dropped: int = 0  # journal lines
    dropped_at: float = 0
    problems: list[str] = []
    silent_s: int = 0  # filled in as it is read

    @classmethod
    def of_this_process(cls, settings: Settings, started: float) -> "Report":
        name = f"{socket.gethostname()}:{settings.listen.rpartition(':')[2]}"
        return cls(name=name, started=started, pid=os.getpid(), replica=settings.replica)

    @property
    def server(self) -> tuple[float, str]:
        return self.started, self.name

    @property
    def alive(self) -> bool:
        return self.silent_s <= ALIVE_S and not self.stopped


@dataclass(frozen=True)
class ReplicaStatus:
    name: str
    heard_at: float
    stopped: bool
    model: str  # the start of its digest; empty without one
    trained_at: float | None
    current: bool  # it serves the primary's model
    dropped_lines: int


def replicas_in(reports: list[Report]) -> list[list[Report]]:
    """Each replica's workers, the last heard first. One that was restarted is listed once."""
    workers = [one for one in reports if one.replica]
    latest = {one.name: one.started for one in sorted(workers, key=lambda one: one.started)}
    servers = defaultdict(list)
    for one in sorted(workers, key=lambda one: one.silent_s):
        if one.started == latest[one.name] or one.alive:
            servers[one.name, one.started].append(one)
    return [servers[key] for key in sorted(servers)]


def status_of(workers: list[Report], read_at: float, primarys_model: str) -> ReplicaStatus:
    last = workers[0]
    shown = next((one for one in workers if one.alive and one.model != primarys_model), last)
    return ReplicaStatus(
        name=last.name,
        heard_at=read_at - last.silent_s,
        stopped=last.stopped,
        model=shown.model[:8],
        trained_at=shown.trained_at,
        current=shown.model == primarys_model,
        dropped_lines=sum(one.dropped for one in workers),
    )


def problems_of(workers: list[Report]) -> list[str]:
    last = workers[0]
    found = [] if last.stopped else [*last.problems]
    if last.silent_s > MISSING_S and not last.stopped:
        found = [f"It has not been heard for {last.silent_s:,} seconds. Check that it runs."]
    if any(time.time() - one.dropped_at < FORGET_AFTER_S for one in workers):
        found.append(
            f"It has dropped {sum(one.dropped for one in workers):,} journal lines, because Redis "
            "failed or the primary was away for too long. Pages were not affected."
        )
    return [f"Replica {last.name}: {problem}" for problem in found]
