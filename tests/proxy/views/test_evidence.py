"""One client among many visitors changes nothing, and nothing of one visitor is written down."""

import asyncio
import json
import re
import shutil
import string
import zipfile
from random import Random

import pytest

from minpath.models.offers.model_file import load_model
from minpath.models.trails.networks import FREE_EVENTS
from minpath.proxy.settings import Settings
from minpath.proxy.upkeep.counts import JournalCounts
from minpath.proxy.visitors.cookie import pseudonym
from minpath.reports.effect import LinksVerdict
from minpath.reports.figures import figures
from minpath.reports.inputs import gather
from minpath.training.train import train_model
from tests.support.logs import traffic_in
from tests.support.newspaper import LINKS, html, page_reply
from tests.support.peers import ask, response
from tests.support.predictors import offers_of
from tests.support.programs import minpath

WAY = ["/", "/sport", "/sport/tennis", "/sport/tennis/scores"]
CLIENT = {"X-Forwarded-For": "203.0.113.7"}
ACTIONS = ["/lights/off", "/newsletter/stop-all", "/poll/answer-yes"]


def quiet(line):
    pass


class Site:
    """The newspaper behind a proxy that starts with no model."""

    def __init__(self, served, origin):
        self.served, self.origin, self.lines, self.networks = served, origin, 0, 0
        self.settings = Settings(origin=origin.url, site=origin.url, kind="markov")
        self.journal, self.model = served.data_dir / "journal", served.data_dir / "trained.npz"

    async def visitor(self, pages):
        """Each is on a network of their own."""
        self.networks += 1
        address = f"198.{18 + self.networks // 256}.{self.networks % 256}.1"
        phone = self.served.phone({"X-Forwarded-For": address})
        for page in pages:
            await phone.open(page)
        self.lines += len(pages)

    async def crowd(self, count, pages=WAY):
        for _ in range(count):
            await self.visitor(pages)

    async def client(self, count, pages, cookie=None, **report):
        """Made-up visits, each with a new cookie."""
        for _ in range(count):
            phone = self.served.phone(CLIENT)
            phone.cookie = cookie and next(cookie)
            for referer, page in zip(["", *pages], pages, strict=False):
                await phone.report("view", page, referer, **(report if page == pages[-1] else {}))
            self.lines += len(pages)

    async def train(self, log=None):
        await self.served.journal(self.lines)
        logs = [log or self.journal]
        return await asyncio.to_thread(train_model, logs, self.settings, self.model, quiet)

    async def figures(self):
        await self.served.journal(self.lines)
        inputs = await asyncio.to_thread(gather, [self.journal], self.settings, quiet)
        return figures(inputs, self.settings, quiet)


@pytest.fixture
async def start(serve, origin):
    async def started(**settings):
        served = await serve(site=origin.url, **{"model": None, "trails_needed": 9999} | settings)
        return Site(served, origin)

    return started


def add_page(origin, page, linked_from=None):
    origin.routes[page] = page_reply(html("/news").replace(b"/news<", page.encode() + b"<"))
    if linked_from:
        links = (f'<a href="{one}">{one}</a>' for one in (*LINKS[linked_from], *ACTIONS, page))
        origin.routes[linked_from] = page_reply(f"<title>Links</title>{''.join(links)}".encode())


def offered(model, page="/"):
    return [offer.page for offer in offers_of(model, [page], 3)]


@pytest.mark.parametrize("client_first", [False, True])
async def test_one_clients_reports_change_no_shortcut_or_crawl(start, origin, client_first):
    for page in ACTIONS:
        add_page(origin, page, linked_from="/sport")
    site = await start()
    await site.crowd(0 if client_first else 100)
    await site.client(60, ["/", "/sport"], status=403)
    await site.client(8, ["/", "/news", "/news/local", "/news/local/weather"])
    await site.client(6, ["/", "/sport", "/poll/answer-yes"])
    await site.client(1, ["/", *ACTIONS])
    await site.crowd(100 if client_first else 0)
    model = await site.train()
    assert offered(model)[0] == WAY[-1]
    assert set(offered(model)) <= set(WAY)
    assert not [page for page in ACTIONS if origin.requests_for(page)]


async def test_a_failure_is_the_origins_answer_or_what_several_people_report(start, origin):
    site = await start()
    await site.crowd(20)
    await site.client(50, ["/", "/sport"], status=503)
    assert (await site.figures()).stalls.worst == []
    origin.routes["/broken"] = response(b"", status=500)
    phone = site.served.phone(CLIENT)
    for page in ("/", *["/broken"] * 50):
        await phone.open(page)
    site.lines += 51
    await site.served.journal(site.lines)
    counts = JournalCounts(site.journal)
    counts.count_new_lines(600, site.served.proxy.service.rules.catalog)
    assert [one.status for one in counts.latest] == [200] * 20 + [500]

    for number in range(20):
        origin.routes[f"/checkout/cart{number}"] = response(b"", status=500)
        await site.visitor(["/", f"/checkout/cart{number}"])
        phone = site.served.phone({"X-Forwarded-For": f"198.51.{number}.1"})
        await phone.report("view", "/")
        await phone.report("view", "/news", "/", status=503)
        site.lines += 2
    assert {"/checkout/~hidden", "/news"} <= set((await site.figures()).stalls.worst)


async def test_one_clients_held_out_visits_show_no_effect(start):
    site = await start(holdout=0.1, pins={"/games": ["/news"]})
    rules, chance = site.served.proxy.service.rules, Random(1)
    names = ("".join(chance.choices(string.ascii_letters, k=22)) for _ in range(9999))
    held = (f"minpath={one}" for one in names if rules.withholds_block(pseudonym(one)))
    for _ in range(36):
        await site.client(1, [f"/none/{number}" for number in range(12)], held)
        await site.crowd(12, WAY[: chance.randint(2, 4)])
    assert (await site.figures()).effect.verdict is LinksVerdict.UNCLEAR


async def test_a_flood_from_one_network_stays_out_of_the_stores(start, redis_url, redis):
    site = await start(redis=redis_url)
    await site.crowd(20)
    cookies = (f"minpath={number:022}" for number in range(9999))
    await site.client(6 * FREE_EVENTS, ["/junk"], cookies)
    await site.visitor(["/games"])
    await site.served.proxy.service.store.settle()
    most = 4.5 * FREE_EVENTS  # twice the usual, as a new period may have begun
    assert len(await redis.keys("*:visitor:*")) < most
    records = await site.served.journal(2 * FREE_EVENTS)
    assert len(records) < most + 81


async def test_the_endpoint_answers_alike_for_a_private_page_and_for_none(start, serve, origin):
    site = await start()
    await site.crowd(30)
    await site.crowd(30, ["/", "/news", "/news/local", "/news/local/weather"])
    add_page(origin, "/news/merger")
    await site.crowd(5, ["/news/merger", *WAY])
    await site.train()
    served = await serve(site=origin.url, model=site.model)
    one, other = [
        (await served.phone().report("view", page)).body for page in ("/news/merger", "/news/none")
    ]
    assert one == other


@pytest.mark.parametrize(
    "page",
    ["/conference/sessions/202401", "/residents/trash", "/services/trash/schedule", "/verify/2024"],
)
async def test_a_public_page_is_offered_whatever_its_words(start, origin, page):
    add_page(origin, page, linked_from="/sport/tennis")
    urls = "<urlset><url><loc>/verify/2024</loc></url></urlset>"
    origin.routes["/sitemap.xml"] = response(urls.encode())
    site = await start()
    await site.crowd(20, [*WAY[:3], page])
    assert offered(await site.train())[0] == page


async def test_the_crawl_resolves_a_page_that_one_visitor_viewed(start):
    site = await start()
    await site.crowd(20)
    await site.visitor(["/", "/games"])
    model = await site.train()
    assert "/games" not in str(await site.served.journal(site.lines))
    assert model.catalog.was_read("/games")
    assert model.views["/games"] == 1


def private_urls(chance):
    """Each with the part of it that is one person's."""
    shapes = ["/r/{}", "/verify/{}", "/{}", "/{}/x", "/sport/{}", "/sport?q={}", "/?{}", "/l?p={}"]
    shapes.append("/~hidden/{}")
    alphabets = [string.digits, string.ascii_lowercase, string.ascii_letters + string.digits + "-_"]
    for shape in shapes * 3:
        secret = "".join(chance.choices(chance.choice(alphabets), k=chance.randint(9, 32)))
        yield shape.format(secret), secret


async def test_no_url_of_a_single_visitor_is_in_any_store_or_report(
    start, origin, redis_url, redis, tmp_path
):
    chance, access_log = Random(23), tmp_path / "access.log"
    site = await start(redis=redis_url, access_log=access_log, goals=["/verify/"])
    private = dict(private_urls(chance))
    for number, url in enumerate(private):
        await site.crowd(2)
        origin.routes[url] = response(b"", status=500) if number % 4 == 0 else page_reply(html("/"))
        await site.visitor([*WAY[: chance.randint(0, 3)], url, url, "/sport", url])
    roaming = site.served.phone()  # one person on five networks, and one with five cookies
    for number, url in enumerate(["/r/roaming-phone"] * 5):
        await roaming.open(url, {"X-Forwarded-For": f"192.0.{number}.1"})
    await site.client(5, ["/", "/r/private-tabs"])

    texts = []
    for log in (access_log, site.journal):
        assert offered(await site.train(log))[0] == WAY[-1]
        with zipfile.ZipFile(site.model) as archive:
            texts += [archive.read(name).replace(b"\0", b"") for name in archive.namelist()]
        report = tmp_path / "report.html"
        result = await asyncio.to_thread(minpath, "report", log, "--json", "--output", report)
        assert json.loads(result.stdout)["pages"]["/sport"]["views"] > 48
        texts += [result.stdout.encode(), result.stderr.encode(), report.read_bytes()]
    counts = JournalCounts(site.journal)
    counts.count_new_lines(600, load_model(site.model).catalog)
    texts.append(repr(counts.totals()).encode())
    files = (path for path in site.served.data_dir.rglob("*") if path.suffix != ".npz")
    texts += [path.read_bytes() for path in files if path.is_file()]
    for key in await redis.keys("*:visitor:*"):
        texts.append(str(await redis.lrange(key, 0, -1)).encode())
    texts += [(await ask(site.served.admin_port, page)).body for page in ("/", "/metrics")]
    kept = b"\n".join(texts).decode(errors="ignore")
    assert [one for one in (*private.values(), "roaming", "private-tabs") if one in kept] == []
    assert (await site.figures()).totals.refreshes >= len(private)


async def test_reloads_with_cookies_off_are_one_person(start, origin):
    add_page(origin, "/r/x7Kq2")
    served = (await start()).served
    for _ in range(12):
        await served.phone().open("/r/x7Kq2", {"Cache-Control": "max-age=0"})
        await served.phone().report("reload", "/r/x7Kq2")
    assert "x7Kq2" not in str(await served.journal(24))


async def test_proxies_that_share_redis_resolve_each_others_names_without_the_key(
    start, origin, redis_url, patient, tmp_path
):
    add_page(origin, "/new")
    one, other = [await start(redis=redis_url, data_dir=tmp_path / name) for name in "ab"]
    await one.crowd(3, ["/", "/new"])
    await other.crowd(1, ["/", "/sport", "/new", "/new"])
    for site in (one, other):
        await site.served.journal(site.lines)
        shutil.copytree(site.journal, tmp_path / "copies" / site.journal.parent.name)
    assert "/new" not in str(await other.served.journal(4))
    traffic = traffic_in(*(tmp_path / "copies").iterdir())
    assert [visit.steps[-1].page for visit in traffic.visits] == ["/new"] * 4
    assert traffic.visits[-1].steps[-1].refreshes == 1


async def test_each_data_folder_has_its_own_digests_and_keeps_them(start, origin, tmp_path):
    add_page(origin, "/login?p=hunter2")
    names = []
    for folder, lines in (("one", 1), ("other", 1), ("one", 2)):
        served = (await start(data_dir=tmp_path / folder)).served
        await served.phone().open("/login?p=hunter2")
        names.append((await served.journal(lines))[-1]["page"])
    assert re.fullmatch("/~hidden-[0-9a-f]{16}", names[0])
    assert names[0] == names[2] != names[1]
