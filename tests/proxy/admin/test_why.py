"""/why gives the true cause, and `suggest` gives the same."""

import asyncio
import time

import pytest

from minpath.models.offers.model_file import save_model
from minpath.training.logs.read import read_logs
from minpath.training.settings import TrainingSettings
from minpath.training.survey import survey
from minpath.training.train import build
from tests.support.admin import answer
from tests.support.crawling import Answer, file, page, redirect, serving, write_log
from tests.support.programs import free_port, minpath

GOALS = ("draft", "linked", "unfound", "gone", "fine")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A site with a way /NAME, /NAME/way, /NAME/goal for each of GOALS."""
    folder = tmp_path_factory.mktemp("why")
    pages = {}
    for name in GOALS:
        pages[f"/{name}"] = page(name, f"/{name}/way", *[f"/{name}/goal"] * (name == "linked"))
        pages[f"/{name}/way"] = page(f"Way to {name}", *[f"/{name}/goal"] * (name != "unfound"))
        pages[f"/{name}/goal"] = page(f"Goal of {name}")
    pages["/draft/goal"] = page("Draft", head="<meta name=robots content=noindex>")
    pages |= {"/fine/guarded": Answer(status=401), "/fine/a.pdf": file("%PDF", "application/pdf")}
    pages["/"] = page(
        "Home",
        *(f"/{name}" for name in GOALS),
        "/fine?id=1",
        "/fine?id=2",
        "/docs/library/index.html",
    )
    pages |= dict.fromkeys(
        ("/docs/library/", "/docs/library/index.html"), page("Library", "os.html")
    )
    pages["/docs/library/os.html"] = page("os")
    trails = [[f"/{name}", f"/{name}/way", f"/{name}/goal"] for name in GOALS] * 30
    pages |= {f"/fine?id={n}": page(f"Item {n}") for n in (1, 2)} | {
        "/old": redirect("/draft", 301)
    }
    trails += [
        ["/fine?id=1"],
        ["/fine?id=2"],
        ["/docs/library/index.html", "/docs/library/os.html"],
    ] * 3
    with serving(pages) as site:
        settings = TrainingSettings(origin=site.url)
        found = survey(
            read_logs([write_log(folder / "access.log", trails)], settings), settings, print
        )
        save_model(build(found, settings, print), folder / "model.npz")
        yield {"origin": site.url, "model": folder / "model.npz"}


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ("/fine/missing", "It answered 404."),
        ("/fine?id=404", "It answered 404."),
        ("/old", "/draft/goal (it is marked noindex"),
        ("/fine/guarded", "It answered 401."),
        ("/fine/a.pdf", "not an HTML page"),
    ],
)
async def test_what_is_no_page_gets_no_links(trained, serve, asked, words):
    why = await answer(await serve(**trained), "/why", page=asked)
    assert (why["block"], why["shortcuts"]) == (False, [])
    assert words in why["explanation"]
    assert why["next_step"]


async def test_the_true_cause_and_what_to_do(trained, serve):
    served = await serve(**trained, exclude="/staff/")

    async def why(page, **more):
        return await answer(served, "/why", page=page, **more)

    assert "/docs/library/index.html" in (await why("/docs/library/"))["explanation"]
    unfetched = await why("/fine?nope=7")
    assert (unfetched["block"], unfetched["certain"]) == (False, False)
    assert "cannot tell" in unfetched["explanation"]
    (expected,) = (await why("/fine", why="/staff/list"))["not_offered"]
    assert expected["cause"].startswith("it matches an exclude pattern")
    assert (await why("/old"))["explanation"].startswith("/old has moved to /draft")
    for asked in ("/fine/goal", "/staff/list"):
        assert (await why(asked))["next_step"].startswith("Nothing")


async def test_a_url_as_people_type_it(trained, serve):
    served = await serve(**trained, site="http://shop.localhost", crawl_origin=True)
    for typed in (" /fine ", "fine", "shop.localhost/fine", "//www.shop.localhost/fine#top\n"):
        why = await answer(served, "/why", page=typed)
        assert (why["page"], why["block"]) == ("/fine", True)
    assert (await answer(served, "/why", page="other.example/fine"))["reason"] == "other_host"


@pytest.mark.parametrize(
    ("asked", "settings", "words"),
    [
        ("/draft", {}, "/draft/goal (it is marked noindex: remove that mark"),
        ("/linked", {}, "/linked/goal (the current page already links to it in plain sight"),
        ("/unfound", {}, "no public link or sitemap leads to it: if it is public, see start_urls"),
        ("/fine", {"never_offer": "/fine/g"}, "/fine/goal (it matches a never_offer pattern)"),
        ("/fine", {"no_block": "/x,/fine$"}, "the no_block pattern /fine$"),
        ("/fine", {"exclude": "/x,/fine$"}, "the exclude pattern /fine$"),
    ],
)
async def test_why_and_suggest_name_the_same_cause(trained, serve, asked, settings, words):
    why = await answer(await serve(**trained, **settings), "/why", page=asked)
    assert not why["block"]
    assert words in why["explanation"]
    flags = [word for name in settings for word in (f"--{name}".replace("_", "-"), settings[name])]
    run = await asyncio.to_thread(minpath, "suggest", trained["model"], f" {asked}", *flags)
    assert why["explanation"][1:] in run.stdout.splitlines()[0]


async def test_a_goal_that_is_withdrawn(trained, serve):
    served = await serve(**trained)
    served.proxy.service.checker.table.alarm("/gone/goal", False, True, time.monotonic())
    served.proxy.service.checker.table.next_due(time.monotonic())  # a check would restore it
    why = await answer(served, "/why", page="/gone")
    assert "/gone/goal (strangers no longer get it as the crawl did" in why["explanation"]


async def test_a_site_that_cannot_be_reached(trained, serve):
    door = f"http://127.0.0.1:{free_port()}"
    why = await answer(await serve(**trained, site=door), "/why", page="/fine")
    assert why["explanation"].startswith(f"{door} gave no answer (connection refused): check site")


async def test_observe_mode_says_what_the_mode_on_would_give(trained, serve):
    served = await serve(**trained, mode="observe")
    fine, draft = [await answer(served, "/why", page=page) for page in ("/fine", "/draft")]
    assert fine["explanation"].endswith("With the mode on, this page would get them.")
    assert [shortcut["href"] for shortcut in fine["shortcuts"]] == ["/fine/goal"]
    assert "none either" in draft["explanation"]
    assert "noindex" in draft["explanation"]
    assert (await answer(served, "/why", page="/old"))["explanation"].startswith("/old has moved")


async def test_a_visitor_who_comes_from_the_goal_is_not_offered_it(trained, serve):
    served = await serve(**trained)
    why = await answer(served, "/why", page="/fine", after="/fine/goal", why="/fine/goal")
    assert why["not_offered"] == [
        {"page": "/fine/goal", "cause": "the visitor has just been there"}
    ]
    why = await answer(served, "/why", page="/fine", after="another page")
    assert why["explanation"] == "A phone that comes here from another page gets shortcuts."


async def test_a_shortcut_that_one_expected(trained, serve):
    why = await answer(await serve(**trained), "/why", page="/fine", why="/fine/way")
    cause = "the current page already links to it in plain sight: see offer_linked"
    assert why["not_offered"] == [{"page": "/fine/way", "cause": cause}]
