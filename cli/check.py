"""`minpath check`. Each check gives its finding, or raises MinPathError."""

import asyncio
import logging
import os
import time
from contextlib import aclosing

from minpath.cli.options import with_settings
from minpath.models.errors import MinPathError
from minpath.models.offers.model_file import load_model, parse_model
from minpath.proxy.checks.script_policy import why_script_is_refused
from minpath.proxy.editing.block import Blocks
from minpath.proxy.editing.settings import Delivery
from minpath.proxy.fleet.keys import FleetKeys, RedisFailure
from minpath.proxy.forwarding.origin import Origin
from minpath.proxy.reasons import Reason
from minpath.proxy.server.preflight import check_access_log, check_settings, writes_data
from minpath.proxy.settings import Settings
from minpath.proxy.visitors.redis_store import RedisStore
from minpath.training.crawl.client import fetch_once
from minpath.training.retraining.folder import DataFolder, files_in, logs_named

_SITE_WAIT_S = 5
_KEYS_TRIED = 16  # one key alone would pass on any node of a cluster that happens to hold it


class Note(str):
    """A finding that is no failure, but that the operator should act on."""


@with_settings(Settings)
def check(settings: Settings) -> None:
    logging.disable(logging.WARNING)  # each problem gets a line of its own below
    failed = []
    for one in (config, site, origin, script, redis, model, data, logs):
        try:
            found = asyncio.run(one(settings))
            print(f"{'note' if isinstance(found, Note) else 'ok':6}{one.__name__:7}{found}")
        except MinPathError as error:
            print(f"FAIL  {one.__name__:7}{error}")
            failed.append(one.__name__)
    if failed:
        raise MinPathError(f"The check failed: {', '.join(failed)}.")


async def config(settings: Settings) -> str:
    check_settings(settings)
    check_access_log(settings)
    Blocks(settings)
    return "the settings are valid"


async def site(settings: Settings) -> str:
    """Never a failure, as the front door may lead to a proxy that has yet to start."""
    if settings.replica and not settings.site:
        return "a replica takes the primary's"
    if not settings.front_door:
        return ", ".join(settings.site) or Note(Reason.NO_SITE.value)
    reply = await fetch_once(settings, settings.as_site().path, _SITE_WAIT_S)
    if 200 <= reply.status < 400:
        return f"{settings.front_door} answers"
    return Note(f"Training must reach {settings.front_door}, and just now {reply.outcome}.")


async def logs(settings: Settings) -> str:
    if not settings.logs:
        return "none are named"
    found = [(name, logs_named(name)) for name in settings.logs]
    if missing := [name for name, paths in found if not paths]:
        return Note(f"Missing, empty or out of this user's reach: {', '.join(missing)}")
    files = [file for _, paths in found for path in paths for file in files_in(path)]
    if closed := [file for file in files if not os.access(file, os.R_OK)]:
        return Note(f"This user may not read {len(closed):,} of the files, such as {closed[0]}")
    return "they can be read"


async def origin(settings: Settings) -> str:
    pool = Origin(settings, settings.timeout_seconds)
    try:
        if problem := await pool.problem(errors_too=True):
            raise MinPathError(f"{problem}. Start it, or change --origin.")
    finally:
        await pool.close()
    return f"{settings.origin} answers"


async def script(settings: Settings) -> str:
    """Asks the origin, and then the front door, which may add a policy of its own."""
    if settings.delivery is not Delivery.SCRIPT:
        return "shortcuts do not depend on it"
    for asked in (settings.model_copy(update={"crawl_origin": True}), settings):
        home = await fetch_once(asked, asked.as_site().path, _SITE_WAIT_S)
        if cause := why_script_is_refused(settings, home):
            raise MinPathError(cause)
    return "no policy of the home page was seen to refuse it"


async def redis(settings: Settings) -> str:
    if settings.redis is None:
        return "not set, so trails are kept in the process"
    store = RedisStore(settings.redis, settings.redis_prefix, ttl_s=1)
    try:
        for _ in range(3):  # the first two may be late, as they find the nodes and connect
            for key in range(_KEYS_TRIED):
                store.write(f"check:{key}", "check")
            await store.settle()
    finally:
        await store.close()
    if store.problem:
        raise MinPathError(f"{store.problem.rstrip('.')}. Check Redis, or change --redis.")
    return "it takes writes, in time"


async def model(settings: Settings) -> str:
    if settings.replica:
        try:
            async with aclosing(FleetKeys(settings)) as keys:
                published = await keys.fetch("model")
        except RedisFailure as error:
            raise MinPathError(f"{error}.") from None
        if not published:
            return Note("None is in Redis yet. The primary publishes it when a replica starts.")
        loaded = parse_model(published, "The model in Redis")
    else:
        path = settings.model or DataFolder(settings.data_folder).model
        if settings.model is None and not os.path.exists(path):
            return "none yet; the proxy will learn one"
        loaded = load_model(path)
    days = (time.time() - loaded.trained_at) / 86400
    return f"{loaded.model.kind}, from {loaded.trails:,} trails, {days:.1f} days old"


async def data(settings: Settings) -> str:
    if not writes_data(settings):
        return "a replica needs no folder" if settings.replica else "no journal is kept"
    DataFolder(settings.data_folder).create()
    return f"{settings.data_folder} can be written"
