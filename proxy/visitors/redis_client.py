"""From a URL to a client for one Redis server, a Sentinel group or a cluster."""

import errno
import re
from typing import Any, cast
from urllib.parse import urlsplit

from redis.asyncio import Redis, RedisCluster, Sentinel
from redis.asyncio.cluster import ClusterNode
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.asyncio.sentinel import MasterNotFoundError
from redis.backoff import NoBackoff
from redis.exceptions import RedisClusterException

from minpath.models.errors import MinPathError

_SENTINEL_PORT = 26379
_CONNECT_TIMEOUT_S = 0.5  # for each node, so that one that is gone does not hide the others


def client_for(url: str, **options: Any) -> Redis | RedisCluster:
    """Connects to nothing yet. Commands are never retried, since an append would count twice."""
    try:
        return _client_for(url, options)
    except (ValueError, TypeError, RedisClusterException) as error:
        raise MinPathError(
            f"The redis URL is not valid ({error}): write it like redis://:PASSWORD@HOST:6379/0."
        ) from None


def cluster_behind(url: str, **options: Any) -> RedisCluster:
    """The cluster whose node has answered at one server's URL."""
    return cast(RedisCluster, client_for(url.replace("://", "+cluster://", 1), **options))


def describe(error: Exception) -> str:
    """For an operator. redis-py's own messages quote scripts and Python objects."""
    if isinstance(error, TimeoutError):
        return "Redis does not answer"
    if isinstance(error, MasterNotFoundError):
        if re.search("Authentication|NoPermission", str(error)):
            return (
                "Redis's sentinels refuse this user: "
                "set sentinel_username and sentinel_password in the URL"
            )
        return "No Redis sentinel names a master: check their addresses and the name in the URL"
    if found := re.match(r"Error (-?\d+) connecting to (\S+)\. (.*?)\.*$", str(error)):
        cause = "connection refused" if int(found[1]) == errno.ECONNREFUSED else found[3]
        return f"Redis at {found[2]} cannot be reached ({cause})"
    return f"Redis fails: {str(error).rpartition('caused error: ')[2].rstrip('.')}"


def _client_for(url: str, given: dict[str, Any]) -> Redis | RedisCluster:
    address, mark, query = url.partition("?")
    url = address + mark + query.replace("+", "%2B")  # redis-py would read it as a space
    parts = urlsplit(url)
    # Half of such a password would be taken for the host or the port, and shown in the error.
    if parts.netloc and "@" in parts.path + parts.fragment + parts.query.partition("=")[0]:
        raise ValueError("in a password, / ? and # must be %2F, %3F and %23")
    scheme, _, topology = parts.scheme.partition("+")
    options: dict[str, Any] = {
        "retry": Retry(NoBackoff(), 0),
        "socket_connect_timeout": _CONNECT_TIMEOUT_S,
        "decode_responses": True,
        "encoding_errors": "replace",
        "protocol": 2,
        **given,
    }
    if not topology:
        # The store puts one deadline on each batch, which is cheaper than one on each read.
        options.setdefault("socket_timeout", None)
        client = Redis.from_url(url, **options)
        pool = client.connection_pool
        pool.connection_class(**pool.connection_kwargs)  # refuses an unknown option now, not later
        return client

    credentials, at, hosts = parts.netloc.rpartition("@")
    service, _, database = parts.path.strip("/").partition("/")
    options |= parse_url(f"{scheme}://{credentials}{at}any/{database}?{parts.query}")
    del options["host"]
    options["ssl"] = options.pop("connection_class", None) is not None
    options.setdefault("socket_timeout", _CONNECT_TIMEOUT_S)
    nodes = [urlsplit(f"//{host}") for host in hosts.split(",")]
    if topology == "cluster":
        seeds = [ClusterNode(node.hostname or "", node.port or 6379) for node in nodes]
        # The seeds are kept: a hosted cluster's one address outlives each of its nodes.
        return RedisCluster(
            startup_nodes=seeds, dynamic_startup_nodes=False, require_full_coverage=False, **options
        )
    if topology != "sentinel" or not service:
        raise ValueError("expected redis+cluster://HOST,HOST or redis+sentinel://HOST,HOST/NAME")
    login = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    quick = {"socket_timeout": _CONNECT_TIMEOUT_S} if "socket_timeout" in given else {}
    sentinels = Sentinel(
        [(node.hostname or "", node.port or _SENTINEL_PORT) for node in nodes],
        sentinel_kwargs=options | login | quick | {"db": 0, "decode_responses": True},
        **options,
    )
    master: Redis = sentinels.master_for(service)
    return master
