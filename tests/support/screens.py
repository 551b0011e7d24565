"""Pages with the block on a phone's screen, and what a finger can reach there."""

from pathlib import Path

from aiohttp import web

from minpath.proxy.editing.block import sheet_named
from minpath.proxy.editing.script import script
from tests.support.peers import eventually
from tests.support.programs import missing

VIEWPORT = '<meta name="viewport" content="width=device-width, initial-scale=1">'
# The row, in the page or in the script's shadow root.
ROW = "(document.getElementById('minpath')?.shadowRoot ?? document).getElementById('minpath-row')"
_HELPERS = """const tappable = element => [...element.getClientRects()].some(box => {
    const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
    const {offsetLeft, offsetTop, width, height} = visualViewport;
    const onScreen = x < offsetLeft + width && y < offsetTop + height;
    return onScreen && element.contains(element.getRootNode().elementFromPoint(x, y));
});
const isUnderRow = element => {
    const {x, y, width, height} = element.getBoundingClientRect();
    return document.elementFromPoint(x + width / 2, y + height / 2)?.id == 'minpath';
};
const pause = ms => new Promise(done => setTimeout(done, ms));
const own = selector => [...document.querySelectorAll(selector)]
    .filter(element => !element.closest('#minpath'));
const controls = () => own('a[href], button, input, label, select, summary');"""


def package_file(name):
    path = Path(__file__).parents[2] / "node_modules" / name
    if not path.exists():
        missing(name, "npm install")
    return path


def page_app(html, headers=()):
    """Serves one page at every path, the sheet and the script, whose reports get no answer."""

    async def answer(request):
        if request.path.endswith(script().name):
            return web.Response(body=script().body, content_type="text/javascript")
        if sheet := sheet_named(request.url.name):
            return web.Response(text=sheet.text, content_type="text/css")
        return web.Response(body=html, headers={"Content-Type": "text/html", **dict(headers)})

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", answer)
    return app


async def tappable_links(tab):
    """How many of the block's links a finger can reach without scrolling."""
    links = f"[...({ROW} ?? document.getElementById('minpath')).querySelectorAll('a')]"
    return await tab.evaluate(f"(() => {{ {_HELPERS} return {links}.filter(tappable).length }})()")


async def scroll_to_row(tab):
    await tab.evaluate(f"{ROW}.scrollIntoView({{block: 'center', behavior: 'instant'}})")


async def reachable_controls(tab):
    """The numbers of the site's own controls that a finger can reach, with scrolling.

    Each is reached from below, because scrolling up is what brings the row back.
    """
    numbers = await tab.evaluate(f"""async () => {{ {_HELPERS}
        const numbers = [];
        for (const [number, control] of [...controls().entries()].reverse()) {{
            if (!control.getClientRects().length) continue;
            control.scrollIntoView({{block: 'center', behavior: 'instant'}});
            await new Promise(requestAnimationFrame);
            // The row matters only at the foot. Timers fire in order, so the row's has come first.
            const {{top}} = control.getBoundingClientRect();
            if (top > visualViewport.offsetTop + visualViewport.height * 0.6) await pause(150);
            for (let tries = 40; tries && isUnderRow(control); tries--) await pause(50);
            if (tappable(control)) numbers.push(number);
        }}
        return numbers;
    }}""")
    return set(numbers)


async def moved_sideways(tab):
    """The most that the block moves the page's width or a side of one of its elements."""
    return await tab.evaluate(f"""() => {{ {_HELPERS}
        const edges = () => own('body *')
            .map(element => element.getBoundingClientRect())
            .flatMap(box => [box.left, box.right])
            .concat(document.documentElement.scrollWidth);
        const [block, gap] = [document.getElementById('minpath'), new Comment()];
        const moved = edges();
        block.replaceWith(gap);
        const plain = edges();
        gap.replaceWith(block);
        return plain.reduce((most, edge, n) => Math.max(most, Math.abs(edge - moved[n])), 0);
    }}""")


BODY = """<header><button>Menu</button></header>
<main><h1>Title</h1><a href="/first">First</a><p style="height:1500px">Text</p></main>
<footer><a href="/last">Last</a></footer>"""


def themed(css="", more="", head=VIEWPORT, root='lang="en"'):
    """A long page with three controls, and `more` at its end."""
    head = f'<head><meta charset="utf-8"><title>Title</title>{head}<style>{css}</style></head>'
    return f"<!doctype html><html {root}>{head}<body>{BODY}{more}</body></html>".encode()


async def style(tab, selector, name):
    return await tab.locator(selector).first.evaluate(f"e => getComputedStyle(e).{name}")


async def links_become(tab, count):
    async def is_so():
        return await tappable_links(tab) == count

    await eventually(is_so)
