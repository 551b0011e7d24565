"""What a link costs on a phone, by the markup of common themes."""

import pytest

from minpath.training.crawl.reader import read_page

LINK = '<a href="/wanted">Wanted</a>'
ITEM = f"<li>{LINK}</li>"
PARAGRAPH = f"<p>{'Some words of a sentence. ' * 8}</p>"  # five lines


def items(count):
    return '<li><a href="/other">Another page</a></li>' * count


def cost(body):
    page = read_page(f"<!doctype html><title>A page</title><body>{body}")
    found = zip(page.links, page.layout.taps(), strict=True)
    return min(taps for (attributes, _), taps in found if attributes["href"] == "/wanted")


@pytest.mark.parametrize(
    "body",
    [
        f"<main><h1>Bins</h1>{PARAGRAPH}{LINK}</main>",
        f"<header><nav><ul>{items(3)}{ITEM}</ul></nav></header>",
        f"<header><nav><ul>{items(100)}{ITEM}</ul></nav></header><main>{LINK}</main>",
        f"<main><nav><ul>{items(10)}{ITEM}</ul></nav></main>",
        f"<div hidden>{PARAGRAPH * 50}</div><script>{'x = 1;' * 2000}</script>{LINK}",
        f"<details open><summary>More</summary>{LINK}</details>",
        f"<details><summary>{LINK}</summary>More</details>",
        f'<div class="collapse show">{LINK}</div>',
        f'<div class="has-sidebar">{LINK}{PARAGRAPH * 9}<ul>{items(12)}</ul></div>',
        f"<button aria-expanded=false>Search</button><main><ul>{ITEM}</ul></main>",
        f"<nav><button aria-expanded=false>Menu</button><ul>{items(3)}</ul></nav><ul>{ITEM}</ul>",
        f"<button>Search</button><nav>{LINK}</nav>",
        f"<ul>{ITEM}{items(20)}</ul>",
        f"<div><h1>Bins</h1><ul>{ITEM}{items(20)}</ul></div>",
        f"<div><main><ul>{ITEM}{items(20)}</ul></main></div>",
        f"<div><ul>{items(100)}</ul><h1>Bins</h1>{LINK}</div>",
    ],
)
def test_a_link_in_plain_sight_costs_one_tap(body):
    assert cost(body) == 1


@pytest.mark.parametrize(
    "body",
    [
        f"<nav><button aria-expanded=false>Menu</button><ul>{ITEM}</ul></nav>",
        f'<button class="hamburger"><span class="menu-icon"></span></button><nav>{LINK}</nav>',
        f'<label for="drawer">Menu</label><div class="site-menu">{LINK}</div>',
        f"<nav><ul>{ITEM}{items(20)}</ul></nav>",
        f'<div id="sidebar"><ul>{ITEM}{items(20)}</ul></div>',
        f"<div><ul>{ITEM}{items(20)}</ul></div><h1>Bins</h1>",
        f"<nav><ul>{items(10)}</ul><ul>{ITEM}</ul></nav><main></main>",
        f"<main></main><x-panel>{LINK * 20}</x-panel>",
        f"<nav><ul>{ITEM}{items(10)}</ul>{PARAGRAPH * 3}</nav>",
        f"<main><button>Menu</button><ul>{ITEM}</ul></main>",
        f"<input type=checkbox id=t><label for=t>☰</label><div><ul>{ITEM}</ul></div>",
        f"<div class=hamburger></div><ul>{ITEM}</ul>",
        f"<button aria-expanded=false aria-controls=p>Bins</button><div id=p><p>{LINK}</div>",
        f"<div aria-hidden=true>{LINK}</div>",
        f"<div inert>{LINK}</div>",
        f'<div class="flex max-md:hidden">{LINK}</div>',
        f"<div hidden>{LINK}</div>",
        f'<div style="color: red; display: none">{LINK}</div>',
        f"<details><summary>More</summary>{LINK}</details>",
        f'<div class="collapse navbar-collapse">{LINK}</div>',
        f"{PARAGRAPH * 8}{LINK}",
        f'<img src="a.jpg" width="720" height="2000">{LINK}',
        f"<main><ul>{items(50)}{ITEM}</ul></main>",
    ],
)
def test_a_link_that_is_folded_away_or_a_screen_down_costs_two(body):
    assert cost(body) == 2


def test_costs_add_up_to_four_at_most():
    assert cost(f"<nav><ul hidden>{items(50)}{ITEM}</ul></nav>") == 3
    assert cost(f"<nav hidden><details><summary>Bins</summary>{LINK}</details></nav>") == 3
    assert cost(f"{PARAGRAPH * 500}{LINK}") == 4
