"""Why a page is not offered, or carries no block, in the words that operators read.

Model files store these words and the gate compares them, so to reword one takes a migration.
"""

# From the URL alone. These pages are never fetched.
UNDISCOVERED = "no public link or sitemap leads to it"
ACTION = "it looks like an action"
SECRET = "its URL holds a secret or an e-mail address"
EXCLUDED = "it matches an exclude pattern"
ROBOTS = "robots.txt disallows it"
NOFOLLOW = "only nofollow links, or links on guarded pages, lead to it"
UNVIEWED = "nobody viewed it, so the crawl did not ask for it"
UNTRIED = "it may be an action, and too few have viewed it for the crawl to try it"
TRAP = "it is one of an endless series of URLs"  # in version 1 model files
OVER_BUDGET = "the crawl used up crawl_pages before its turn"

# From its answer.
NOT_HTML = "it is not an HTML page"
EMBEDDED = "it is an image, a script or a frame inside other pages"
NOINDEX = "it is marked noindex"
NAMELESS = "it has no title, heading or link text to label it with"
LOG_IN = "it asks strangers to log in"
SAYS_NOT_FOUND = "its title says that it was not found"
PAYMENT = "it asks for a payment"
UNPROVEN = "it may be a filter or an action: no sitemap, rel=canonical or title shows otherwise"
REDIRECTS = "it redirects strangers to another page"
REPLACED = "it is gone, and redirects to a page that was there before"
LEAVES_SITE = "it redirects to another site"

# From the traffic.
GUARDED = "people are often refused it, or see it only with a password"

# From the page that the visitor is on.
ALREADY_LINKED = "the current page already links to it in plain sight"
OTHER_LANGUAGE = "it is in another language"
ON_TRAIL = "the visitor has just been there"

# Why a page carries no block, besides those above.
PERSONAL = "its URL is that of a basket, a checkout, an account or an editor"
UNDER_PRIVATE = "it lies under a page that is not public"
NO_NEIGHBOUR = "the crawl has not read it, nor any public page in its folder"
UNKNOWN_LANGUAGE = "the crawl has not read it, and the pages beside it differ in language"

# From the settings, and from what has changed since training.
WITHDRAWN = "strangers no longer get it as the crawl did"
UNCONFIRMED = "the proxy has yet to see the site give it to a stranger"
CANNOT_ASK = "the middleware cannot ask for it as a stranger unless site is set"
OUTSIDE = "it lies outside the path in the site setting"
NEVER_OFFER = "it matches a never_offer pattern"
NO_BLOCK = "it matches a no_block pattern"
EDITOR_NEVER_OFFER = "an editor chose never to offer it"
EDITOR_NO_BLOCK = "an editor turned shortcuts off on this page"
NO_ROOM = "pins or a trending page leave no room"

# From the model.
UNLIKELY = "too few visitors go on to it from here"
NO_MODEL = "there is no model yet"

UNREAD = frozenset({UNVIEWED, UNTRIED, TRAP, OVER_BUDGET})  # nothing is known for or against it


def answered(status: int) -> str:
    return f"it answered {status}"


PRIVATE = frozenset({LOG_IN, PAYMENT, GUARDED, answered(401), answered(403)})


def saves_too_little(savings: float) -> str:
    return f"it would save only {savings:.2f} taps a view"


def on_this_page(objection: str) -> str:
    """An objection to the page that the visitor is on, as one to each shortcut there."""
    return objection and f"the current page shows no shortcuts: {objection}"


def seldom_used(chance: float, line: float) -> str:
    return f"the chance of any tap here is only {chance:.1%}, and min_chance is {line:g}"


def is_too_weak(objection: str) -> bool:
    return objection.startswith(("it would save only", "the chance of any tap", UNLIKELY))


def too_few_people(min_people: int) -> str:
    return f"fewer than {min_people} people viewed it" if min_people > 1 else "nobody viewed it"


def is_too_few_people(objection: str) -> bool:
    return objection.endswith((" people viewed it", "nobody viewed it"))


def bars_a_pin(objection: str) -> bool:
    """A pinned page needs no link and no visitors, but it must answer a stranger."""
    undiscovered = objection in (*UNREAD, NOFOLLOW, UNDISCOVERED, UNPROVEN, NAMELESS)
    return bool(objection) and not undiscovered and not is_too_few_people(objection)


def is_plain_page(objection: str) -> bool:
    """Whether the crawl was given a page, with no doubt that it is one."""
    return objection in ("", NOINDEX, NAMELESS) or is_too_few_people(objection)


def was_given(objection: str) -> bool:
    return is_plain_page(objection) or objection == UNPROVEN


def bars_a_block(objection: str) -> bool:
    """Whether a page that is barred for this reason carries no block either."""
    return not was_given(objection) and objection not in UNREAD
