"""Seeded random walks in Chromium, and the trails that minpath must make of them."""

from random import Random

from minpath.proxy.visitors.cookie import pseudonym
from minpath.training.logs.read import read_logs
from minpath.training.logs.settings import LogSettings
from tests.support.drivers import Chromium
from tests.support.peers import eventually

GONE = "/gone"  # every page has a broken link to it
_WATCH_REPORTS = """{
    const send = fetch;
    window.reports = {open: 0, ended: 0};
    window.fetch = (url, ...more) => {
        if (!String(url).endsWith('/_minpath/view')) return send(url, ...more);
        reports.open++;
        return send(url, ...more).finally(() => { reports.open--; reports.ended++ });
    };
}"""
# Timers fire in order, so a report that was due has begun by then.
_IS_QUIET = """new Promise(done => {
    const {ended} = reports;
    setTimeout(() => done(!reports.open && reports.ended == ended), 120);
})"""
_LINKS = """[...(%s)?.querySelectorAll('a[href^="/"]') ?? []]"""
_OWN, _SHORTCUTS = _LINKS % "document.body", _LINKS % "window.minpath?.shadowRoot ?? window.minpath"


async def reported(phone):
    """Waits until the script has said all that it has to say."""
    await eventually(lambda: phone.evaluate(f"Symbol.for('minpath') in window && {_IS_QUIET}"))


async def watched_phone(browser):
    phone = await Chromium.start(browser)
    await phone.tab.add_init_script(_WATCH_REPORTS)
    return phone


async def _arrived(phone, page, ready):
    heading = "document.querySelector('h1')?.firstChild?.textContent.trim()"
    drawn = f"/404|not found/i.test({heading})" if page == GONE else f"{heading} == '{page}'"
    is_there = f"location.pathname == '{page}' && document.readyState == 'complete'"
    await eventually(lambda: phone.evaluate(f"{is_there} && !window.stale && {drawn} && {ready}"))
    await reported(phone)


async def _tap(phone, links, page):
    middle = f"""(() => {{
        for (const link of {links}.filter(link => link.pathname == '{page}')) {{
            link.scrollIntoView({{block: 'center', behavior: 'instant'}});
            const {{x, y, width, height}} = link.getBoundingClientRect();
            const point = [x + width / 2, y + height / 2];
            if (link.contains(link.getRootNode().elementFromPoint(...point))) return point;
        }}
    }})()"""
    await phone.tab.touchscreen.tap(*await eventually(lambda: phone.evaluate(middle)))


async def random_walk(phone, url, links, seed, moves, ready="true"):
    """Gives the moves that it made, and their trails. Odd seeds arrive on a broken link."""
    random = Random(seed)
    # Each entry of the browser's history is a page, and the trail that stands there.
    history, at = [(GONE, ()) if seed % 2 else ("/", ("/",))], 0
    made, trails = [f"open {history[0][0]}"], {history[0][1]}
    await phone.open(url + history[0][0])
    await _arrived(phone, history[0][0], ready)
    for _ in range(moves):
        page, trail = history[at]
        shortcuts = await phone.evaluate(f"{_SHORTCUTS}.map(link => link.pathname)")
        assert not (shortcuts and page == GONE), f"a block after {made}"
        onward = ["/", "/"] if page == GONE else [*links[page] * 2, GONE]
        options = [("link", to) for to in onward] + [("shortcut", to) for to in shortcuts[:2]]
        options += [("go", by) for by in (-1, -1, -2, 1, 1) if 0 <= at + by < len(history)]
        move, where = random.choice([*options, ("reload", "")])
        made.append(f"{move} {where}")
        if move == "go":
            at += where
            await phone.evaluate(f"setTimeout(() => history.go({where}))")
        elif move == "reload":
            await phone.evaluate("window.stale = true; setTimeout(() => location.reload())")
        else:
            await _tap(phone, _OWN if move == "link" else _SHORTCUTS, where)
            at += 1
            history[at:] = [(where, trail if where == GONE else (*trail, where))]
            trails.add(history[at][1])
        try:
            await _arrived(phone, history[at][0], ready)
        except (AssertionError, TimeoutError) as error:
            raise AssertionError(f"the page or its script did not come after {made}") from error
    return made, _longest(trails)


def _longest(trails):
    """Loops are cut out, since an address cannot say which of two stays on it Forward leads to."""
    direct = set()
    for trail in trails:
        pages = []
        for page in trail:
            pages = pages[: pages.index(page) + 1] if page in pages else [*pages, page]
            direct.add(tuple(pages))
    return direct - {trail[:-1] for trail in direct}


def recorded_trails(data_dir, cookies):
    """Of the browser with these cookies."""
    (visitor,) = [pseudonym(one["value"]) for one in cookies if one["name"] == "minpath"]
    lines = [line for day in sorted(data_dir.glob("journal/*.jsonl")) for line in day.open()]
    own = data_dir.with_name(f"{visitor}.jsonl")
    own.write_text("".join(line for line in lines if visitor in line))
    visits = read_logs([own], LogSettings()).traffic().visits
    return _longest(trail.pages for visit in visits for trail in visit.trails())
