"""What a primary and its replicas keep in Redis, under `PREFIX:{fleet}:VERSION:`.

lines        A stream. Each entry is a batch of a replica's journal lines, compressed.
lines-size   The bytes in that stream.
members      A hash with each serving process's latest report.
versions     A hash with the digest of each published source.
source:NAME  That source's bytes.

None of them expires, so a full Redis would evict visitors to make room for them. The stream and
the sources therefore each keep within a share of `maxmemory`. Sources travel in parts, since Redis
also counts what it buffers for each client. The braces put all keys in one slot of a cluster.
"""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import ValidationError
from redis.asyncio import RedisCluster
from redis.exceptions import AskError

from minpath.models.errors import MinPathError
from minpath.proxy.fleet.members import FORGET_AFTER_S, Report
from minpath.proxy.settings import Settings
from minpath.proxy.visitors.redis_client import client_for, cluster_behind, describe

VERSION = 1
ASSUMED_MEMORY = 2**30  # of a Redis with no `maxmemory`
LINES_SHARE = 1 / 4
SOURCES_SHARE = 1 / 8  # as much again is taken while a source is being replaced
ROUND_S = 0.5
ENTRIES_A_READ = 200

_TIMEOUT_S = 2
_CLIENT_OPTIONS = {"decode_responses": False, "socket_timeout": _TIMEOUT_S}
_PART_BYTES = 2**18
_FORBIDDEN = "Redis refuses a command: give its user the ACL for a fleet, from the docs"

# Each script starts with this. An entry's size includes what Redis adds to it.
_PRELUDE = f"""
local lines, size, members, versions, draft, source = unpack(KEYS)
local function memory()
  local limit = tonumber(string.match(redis.call('INFO', 'memory'), '\\nmaxmemory:(%d+)') or 0)
  return limit > 0 and limit or {ASSUMED_MEMORY}
end
local function size_of(batch) return math.ceil(#batch * 1.2) + 32 end
"""
_ADD_LINES = f"""
local used = redis.call('XLEN', lines) > 0 and tonumber(redis.call('GET', size)) or 0
used = used + size_of(ARGV[1])
if used > memory() * {LINES_SHARE} then return '' end
local id = redis.call('XADD', lines, '*', 'lines', ARGV[1])
redis.call('SET', size, used)
return id
"""
# Whichever process drains reads under one name, and so gets what an earlier one left pending.
_READ_LINES = f"""
if redis.call('XLEN', lines) == 0 then return {{}} end
local function read(from)
  return redis.pcall('XREADGROUP', 'GROUP', 'primary', 'primary', 'COUNT', {ENTRIES_A_READ},
                     'STREAMS', lines, from)
end
local found = read('0')
if found.err then
  if not string.find(found.err, 'NOGROUP') then return found end
  redis.call('XGROUP', 'CREATE', lines, 'primary', '0')
end
if found.err or #found[1][2] == 0 then found = read('>') end
return found and found[1][2] or {{}}
"""
_ACKNOWLEDGE = """
for _, id in ipairs(ARGV) do
  local entry = redis.call('XRANGE', lines, id, id)[1]
  redis.call('XACK', lines, 'primary', id)
  if entry then
    redis.call('XDEL', lines, id)
    redis.call('DECRBY', size, size_of(entry[2][2]))
  end
end
"""
# Times are Redis's own, so that no machine's clock can make another look dead.
_REPORT = f"""
local now, reports = tonumber(redis.call('TIME')[1]), {{}}
local new = redis.call('HSET', members, ARGV[1], now .. ' ' .. ARGV[2])
local all = ARGV[3] == 'all' and redis.call('HGETALL', members) or {{}}
for i = 1, #all, 2 do
  local heard, report = string.match(all[i + 1], '^(%d+) (.*)')
  if heard and now - heard < {FORGET_AFTER_S} then
    table.insert(reports, {{now - heard, report}})
  else
    redis.call('HDEL', members, all[i])
  end
end
local oldest = ARGV[3] ~= 'all' and redis.call('XRANGE', lines, '-', '+', 'COUNT', 1)[1]
return {{redis.call('HGETALL', versions), reports, new, oldest and oldest[1] or ''}}
"""
_MEMORY = "return memory()"
_WRITE_PART = "redis.call(ARGV[1] == '0' and 'SET' or 'APPEND', draft, ARGV[2])"
_PUBLISH = "redis.call('RENAME', draft, source) redis.call('HSET', versions, ARGV[1], ARGV[2])"
_READ_PART = "return redis.call('GETRANGE', source, ARGV[1], ARGV[2])"
_ASK_AGAIN = """
if redis.call('HGET', versions, ARGV[1]) ~= ARGV[2] then return 0 end
return redis.call('HDEL', versions, ARGV[1])
"""


class RedisFailure(OSError):
    """Redis cannot be reached, is too slow, or refuses."""

    @property
    def forbidden(self) -> bool:
        return str(self) == _FORBIDDEN


class State(NamedTuple):
    """What a member learns when it reports."""

    versions: dict[str, str]  # of each published source
    reports: list[Report]  # for a primary
    was_known: bool  # Redis had this member's last report, so it has not been emptied since
    oldest_batch: str  # for a replica: the id of the first in the stream, if any


class Batch(NamedTuple):
    id: str
    compressed: bytes


class FleetKeys:
    """Each method raises RedisFailure if it cannot be done."""

    def __init__(self, settings: Settings) -> None:
        if settings.redis is None:
            raise MinPathError("A replica follows its primary through Redis: add --redis URL.")
        self._url, self._prefix = settings.redis, f"{settings.redis_prefix}:{{fleet}}:{VERSION}:"
        self._clients = [client_for(self._url, **_CLIENT_OPTIONS)]

    async def aclose(self) -> None:
        for client in self._clients:
            with suppress(Exception):
                await client.aclose()

    def key_of(self, source: str) -> str:
        return f"{self._prefix}source:{source}"

    async def add_lines(self, compressed: bytes) -> str:
        """The batch's id; empty if the stream is full."""
        return str(await self._run(_ADD_LINES, compressed), "ascii")

    async def read_lines(self) -> list[Batch]:
        """The oldest batches. They come again until they are acknowledged."""
        entries = await self._run(_READ_LINES)
        return [Batch(id.decode(), fields[1] if fields else b"") for id, fields in entries]

    async def acknowledge(self, batches: Sequence[Batch]) -> None:
        await self._run(_ACKNOWLEDGE, *(batch.id for batch in batches))

    async def report(self, own: Report) -> State:
        member, wanted = f"{own.name} {own.started} {own.pid}", "none" if own.replica else "all"
        text = own.model_dump_json()
        versions, found, new, oldest = await self._run(_REPORT, member, text, wanted)
        reports = []
        for silent_s, report in found:
            with suppress(ValidationError):
                reports.append(Report.model_validate_json(report))
                reports[-1].silent_s = max(0, silent_s)
        words = [word.decode(errors="replace") for word in versions]
        published = dict(zip(words[::2], words[1::2], strict=True))
        return State(published, reports, not new, oldest.decode())

    async def room_for_sources(self) -> int:
        return int(await self._run(_MEMORY) * SOURCES_SHARE)

    async def publish(self, name: str, data: bytes, version: str) -> None:
        for start in range(0, len(data) or 1, _PART_BYTES):
            await self._run(_WRITE_PART, start, data[start : start + _PART_BYTES])
        await self._run(_PUBLISH, name, version, source=name)

    async def fetch(self, name: str) -> bytes:
        """Check its digest, as it may have been replaced between two parts."""
        data = bytearray()
        while part := await self._run(
            _READ_PART, len(data), len(data) + _PART_BYTES - 1, source=name
        ):
            data += part
        return bytes(data)

    async def ask_again(self, name: str, version: str) -> bool:
        """Have the primary publish a source anew. False if it has since published another."""
        return bool(await self._run(_ASK_AGAIN, name, version))

    async def _run(self, script: str, *arguments: str | bytes | int, source: str = "") -> Any:
        names = ("lines", "lines-size", "members", "versions", "draft")
        keys = [*(self._prefix + name for name in names), self.key_of(source)]
        try:
            async with asyncio.timeout(_TIMEOUT_S):
                return await self._send("EVAL", _PRELUDE + script, len(keys), *keys, *arguments)
        except Exception as error:  # redis-py's errors have no common base
            # After a failover behind one address, only a new connection leads to the new master.
            if not isinstance(client := self._clients[-1], RedisCluster):
                await client.connection_pool.disconnect(inuse_connections=False)
            failure = describe(error)
            if re.search("NOPERM|no permissions|can't run this command|ACL failure", failure):
                failure = _FORBIDDEN
            raise RedisFailure(failure) from error

    async def _send(self, *command: str | bytes | int) -> Any:
        """A single address may turn out to be one node of a cluster."""
        try:
            return await self._clients[-1].execute_command(*command)
        except AskError:  # MovedError is one
            if len(self._clients) == 1:
                self._clients.append(cluster_behind(self._url, **_CLIENT_OPTIONS))
            return await self._clients[-1].execute_command(*command)
