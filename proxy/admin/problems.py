"""All that needs somebody's attention. Each problem reaches the page, the JSON and a metric.

To add one, yield it from `_found`. Its text says what is wrong, and what to do.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from itertools import islice
from typing import NamedTuple

from minpath.models.errors import MinPathError
from minpath.models.offers.policy import pin_for, why_not_offered
from minpath.models.site import objections
from minpath.models.urls.hidden import is_hidden
from minpath.proxy.admin.advice import since_start
from minpath.proxy.admin.mistakes import first_few, mistakes_in_settings
from minpath.proxy.admin.rendering import name_of
from minpath.proxy.admin.why import address_to_fetch
from minpath.proxy.checks.script_policy import why_script_is_refused
from minpath.proxy.editing.settings import Delivery
from minpath.proxy.handler import Proxy
from minpath.proxy.reasons import Reason
from minpath.proxy.settings import Mode
from minpath.proxy.upkeep.launcher import Launcher
from minpath.proxy.upkeep.published import Summary
from minpath.proxy.views.service import ShortcutService
from minpath.reports.wording import readable
from minpath.training.crawl.addresses import Address
from minpath.training.retraining.folder import DataFolder

_LATELY_S = 900
_FEWEST_REQUESTS = 10
_PAGES_TRIED = 3
_SITE_WAIT_S = 4  # beside the origin's own probe, and so within a scrape's usual 10 seconds


class Kind(Enum):
    """The name is a metric's label, and the value a headline for someone who is no engineer."""

    SITE = "Your site is not working"
    HARM = "Shortcuts may be doing harm"
    MISSING_PAGE = "A much wanted page has gone"
    LOST_BLOCKS = "Most pages have lost their shortcuts"
    VISITORS = "Visitors are being missed"
    PAGES = "Some pages cannot be offered"
    REDIS = "Visits cannot be followed from page to page"
    DISK = "Visits are not being saved"
    REPLICAS = "The servers that share the work need a look"
    LEARNING = "Learning has failed"
    SETTINGS = "A setting needs a look"

    @property
    def label(self) -> str:
        return self.name.lower()


class Problem(NamedTuple):
    kind: Kind
    text: str


async def find_problems(
    proxy: Proxy, folder: DataFolder, upkeep: Launcher, summary: Summary
) -> list[Problem]:
    """The gravest first."""
    service = proxy.service
    site, script = await asyncio.gather(_site_down(proxy, summary), _script_refused(service))
    found = [
        Problem(Kind.SITE, site),
        Problem(Kind.VISITORS, script),
        *_from_checks(service, summary),
        *await asyncio.to_thread(lambda: list(_found(proxy, folder, upkeep, summary))),
    ]
    return sorted((one for one in found if one.text), key=lambda one: [*Kind].index(one.kind))


async def problems_of_replica(proxy: Proxy) -> list[Problem]:
    """Those that it can know of without a data folder."""
    service = proxy.service
    assert service.replica is not None
    found = [
        Problem(Kind.SITE, await _site_down(proxy, Summary())),
        *_failed_writes(proxy),
        *(Problem(Kind.REPLICAS, text) for text in service.replica.problems),
    ]
    return [one for one in found if one.text]


def _found(
    proxy: Proxy, folder: DataFolder, upkeep: Launcher, summary: Summary
) -> Iterator[Problem]:
    """This part reads files, so it runs in a thread. A problem with no text is none."""
    service, rules = proxy.service, proxy.service.rules
    settings = rules.settings
    if settings.mode is Mode.ON and settings.shortcuts:
        yield Problem(Kind.HARM, upkeep.published.report_summary().harm)
    if summary.stamp == upkeep.orders.stamp:  # else it is of an older model or older settings
        yield Problem(Kind.LOST_BLOCKS, summary.lost)
        yield Problem(Kind.PAGES, summary.unfound)

    if settings.only_local and since_start(service.metrics)[1][Reason.NO_SITE]:
        yield Problem(Kind.VISITORS, Reason.NO_SITE.value)
    yield Problem(Kind.VISITORS, service.consents.problem(settings.consent_cookie))
    yield from _failed_writes(proxy)
    if service.primary:
        yield from (Problem(Kind.REPLICAS, text) for text in service.primary.problems)
    if settings.model is None or service.journal:
        yield Problem(Kind.DISK, folder.problem())
    if settings.model is None and (training := folder.status(settings)).failed:
        yield Problem(Kind.LEARNING, training.summary)
    yield Problem(Kind.LEARNING, upkeep.problem)

    for text in (*service.live.problems.values(), *mistakes_in_settings(rules, summary.uncrawled)):
        yield Problem(Kind.SETTINGS, text)
    with suppress(MinPathError):  # a file that cannot be read is among the problems above
        for key, source in service.live.config.outranked().items():
            text = f"{key} in the config file has no effect, as {source} outranks it: remove one."
            yield Problem(Kind.SETTINGS, text)


def _failed_writes(proxy: Proxy) -> Iterator[Problem]:
    if redis := proxy.service.store.problem:
        effect = "Visitors still get the site, with shortcuts that ignore where they have been"
        yield Problem(Kind.REDIS, f"{redis.rstrip('.')}. {effect}. Check Redis.")
    for log in (proxy.service.journal, proxy.access_log):
        yield Problem(Kind.DISK, log.problem if log else "")


async def _site_down(proxy: Proxy, summary: Summary) -> str:
    """The home page may come from a cache, so what visitors got lately counts too."""
    if problem := await proxy.origin.problem(errors_too=True):
        return f"{problem}. Visitors get an error until your site's own server is back."
    lately = [line for line in summary.latest if line.time > time.time() - _LATELY_S]
    failed = [line for line in lately if line.status >= 500]
    if len(lately) < _FEWEST_REQUESTS or 2 * len(failed) <= len(lately):
        return ""
    # On a quiet site no visitor may come to show that it is back, so ask again for what failed.
    pages = dict.fromkeys(line.page for line in reversed(failed) if not is_hidden(line.page))
    safe = filter(None, (address_to_fetch(proxy.service.rules, page) for page in pages))
    targets = [address.target for address in islice(safe, _PAGES_TRIED)]
    tries = [proxy.origin.problem(errors_too=True, target=target) for target in targets]
    if not (any(await asyncio.gather(*tries)) if tries else lately[-1] in failed):
        return ""
    ((commonest, _),) = Counter(line.status for line in failed).most_common(1)
    return (
        f"{len(failed)} of the last {len(lately)} requests of phones failed, most with "
        f"{commonest}: check the application behind the origin."
    )


async def _script_refused(service: ShortcutService) -> str:
    rules = service.rules
    if rules.settings.delivery is Delivery.SCRIPT and rules.settings.mode is not Mode.OFF:
        with suppress(TimeoutError):
            async with asyncio.timeout(_SITE_WAIT_S):
                home = await service.checker.inspect(Address(rules.site.path, rules.site.path))
            return why_script_is_refused(rules.settings, home.reply)
    return ""


def _from_checks(service: ShortcutService, summary: Summary) -> Iterator[Problem]:
    rules, policy = service.rules, service.policy
    door, home = rules.settings.front_door, rules.canonical(rules.site.path)

    def has_gone(page: str) -> bool:
        return policy.why_withdrawn(page) == objections.WITHDRAWN

    if has_gone(home):
        yield Problem(
            Kind.PAGES,
            f"{door or 'The origin'} no longer gives strangers the home page, so few pages or none "
            f"are offered: check {'site' if door else 'origin'}, and ask below about {home}.",
        )
    elif count := service.checker.table.unconfirmed:
        waiting = f"Pages not offered until {door or 'the origin'} has given them to a stranger"
        advice = (
            " If this machine cannot reach it, and nothing in front of the origin guards a page, "
            "set crawl_origin = true."
        )
        yield Problem(Kind.PAGES, f"{waiting}: {count:,}.{advice if door else ''}")
    if gone := [
        f"“{name_of(rules, policy, page)}” ({readable(page)})"
        for page in summary.most_wanted
        if page != home and has_gone(page) and not why_not_offered(rules.model, page, policy)
    ]:
        yield Problem(
            Kind.MISSING_PAGE,
            f"Visitors can no longer open {first_few(gone)}, so no shortcut leads there now. "
            "Publish it again, or redirect its address to the page that replaced it. If it is "
            "meant to be gone, mark it as never offered.",
        )
    for target in rules.chosen.pins:
        objection = pin_for(rules.model, target, policy).objection
        if objection not in ("", objections.UNCONFIRMED):
            yield Problem(Kind.PAGES, f"The pin {target} is not shown: {objection}.")
