"""The buttons: checking what an editor typed, and keeping it in `choices.json`."""

import asyncio
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from heapq import nlargest
from unicodedata import category

from aiohttp import web
from yarl import URL

from minpath.models.errors import MinPathError
from minpath.models.files import write_whole
from minpath.models.offers.editor_choices import (
    EditorChoice,
    EditorChoices,
    Kind,
    dump_choices,
    with_choice,
    without,
)
from minpath.models.offers.explanations import parse_typed
from minpath.models.offers.policy import as_crawled, why_no_block, why_no_pins, why_not_offered
from minpath.models.site import objections
from minpath.models.urls.pages import is_loopback, split_url
from minpath.proxy.admin.rendering import as_page
from minpath.proxy.shortcuts.rules import Rules
from minpath.proxy.views.service import ShortcutService
from minpath.reports.wording import counted
from minpath.training.crawl.addresses import Address
from minpath.training.crawl.inspection import Inspection
from minpath.training.crawl.labels import still_names
from minpath.training.retraining.folder import DataFolder, locked

LONGEST_LABEL = 80
MOST_CHOICES = 2000
_MOST_SUGGESTED = 1000
_LIVE_WAIT_S = 3
_SITE_WAIT_S = 10
_MISSING = (objections.answered(404), objections.answered(410), objections.SAYS_NOT_FOUND)
_BACK = re.compile(r"(\./|destinations|shortcuts|choices)(\?[\w=&%+.~-]*)?(#\w+)?", re.ASCII)
_OUTRANKED = "which outranks these pages. Ask whoever runs the server to change it there."

Form = Mapping[str, str]


class Invalid(Exception):
    """With the message to show beside the field."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class Changes:
    def __init__(self, service: ShortcutService, folder: DataFolder) -> None:
        self._service, self._folder = service, folder

    async def choices(self, request: web.Request) -> web.Response:
        rules = self._service.rules
        editors = sorted(rules.editors, key=lambda choice: -choice.made)
        listed = [(choice, self._why_idle(choice)) for choice in editors]
        return await as_page("choices", request, self._service, choices=listed)

    async def form(self, request: web.Request) -> web.Response:
        return await self._form(request, request.query, {})

    async def make(self, request: web.Request) -> web.Response:
        form = await _posted(request)
        try:
            choice = await self._choice(form)
            await self._save(lambda old: with_choice(old, choice))
        except Invalid as error:
            return await self._form(request, form, {error.field: str(error)})
        raise _back(form, choice.id)

    async def undo(self, request: web.Request) -> web.Response:
        form = await _posted(request)
        try:
            await self._save(lambda old: without(old, form.get("id", ""), "restore" in form))
        except Invalid as error:
            raise web.HTTPConflict(text=f"{error}\n") from None
        raise _back(form, "undone")

    async def _form(self, request: web.Request, form: Form, errors: Form) -> web.Response:
        values = {"kind": _kind(form), "form": form, "errors": errors, "back": _way_back(form)}
        pages = await asyncio.to_thread(_busiest_pages, self._service.rules)
        reply = await as_page("change", request, self._service, pages=pages, **values)
        reply.set_status(422 if errors else 200)
        return reply

    async def _choice(self, form: Form) -> EditorChoice:
        rules, kind = self._service.rules, _kind(form)
        page = await self._page(form, "page", to_offer=kind is Kind.PIN)
        choice = EditorChoice(kind=kind, page=page, made=round(time.time(), 3))
        if kind is Kind.LABEL:
            choice = choice.model_copy(update={"label": _label(form)})
        if kind is Kind.PIN:
            on = await self._page(form, "on")
            where = {"on": on, "below": "below" in form, "until": _last_day(form)}
            choice = choice.model_copy(update=where)
            _check_place(choice, rules)
        if objection := _objection(choice, rules):
            raise Invalid("page", objection)
        return choice

    async def _page(self, form: Form, field: str, to_offer: bool = False) -> str:
        """The page that a field names. Unless the crawl knows it, the site is asked which it is."""
        rules, typed = self._service.rules, form.get(field, "").strip()
        host, target = parse_typed(typed, rules.site)
        page = rules.canonical(rules.site.page(target))
        if not typed or "*" in page or not re.match(r"/(?![/\\])", page):
            raise Invalid(field, "Give the address of one page, such as /contact/.")
        if not (rules.site.owns(host) or is_loopback(host)):
            raise Invalid(field, "That address is not on this site. Give one such as /contact/.")
        if reason := rules.refuses_page(page):
            raise Invalid(field, f"minpath leaves that page alone. {reason.value}")
        _, href, _, objection, *_ = as_crawled(page, page, rules.catalog)
        entry = rules.entry(page)
        is_known = entry or page in rules.chosen.pinned
        was_read = entry and objections.is_plain_page(entry.barred)
        if not objection and (to_offer or not was_read):
            with suppress(TimeoutError):
                async with asyncio.timeout(_SITE_WAIT_S):
                    found = await self._service.checker.inspect(Address.linked_as(page, href))
                objection = found.objection if found.has_verdict else ""
                page = page if was_read else _own_address(found, rules)
        if objection in _MISSING and (to_offer or not is_known):
            raise Invalid(field, "Your site has no page at that address. Check the spelling.")
        if objection and to_offer:
            raise Invalid(field, f"That page cannot be a shortcut, as {objection}.")
        return page

    def _why_idle(self, choice: EditorChoice) -> str:
        rules, checks = self._service.rules, self._service.policy.checks or {}
        check = checks.get(rules.canonical(choice.page)) if choice.kind is Kind.PIN else None
        cause = check.objection if check and check.objection != objections.UNCONFIRMED else ""
        if not choice.below and choice.on in rules.chosen.editors_no_block:
            cause = "shortcuts are turned off on that page"
        return _objection(choice, rules) or (cause and f"It is not shown, as {cause}.")

    async def _save(self, change: Callable[[EditorChoices], EditorChoices]) -> None:
        """Returns once the change is in force, so that the next page shows it."""
        try:
            saved = await asyncio.to_thread(_rewrite, self._folder, change)
        except MinPathError as error:
            raise Invalid("", f"Nothing was changed. {error}") from None
        until = time.monotonic() + _LIVE_WAIT_S
        while self._service.rules.editors != saved and time.monotonic() < until:
            await asyncio.sleep(0.05)


def _busiest_pages(rules: Rules) -> list[str]:
    """For a form to suggest, so that an editor can type a page's name."""
    entries, views = rules.catalog.entries, rules.model.views if rules.model else {}
    public = (page for page, entry in entries.items() if objections.is_plain_page(entry.barred))
    return nlargest(_MOST_SUGGESTED, public, key=lambda page: views.get(page, 0))


def _own_address(found: Inspection, rules: Rules) -> str:
    """Where the site's redirect or rel=canonical leads. A choice about another does nothing."""
    document = found.document
    if document and (parts := split_url(document.canonical)):
        named = rules.canonical(rules.site.page(parts[1]))
        entry = rules.entry(named)
        # A careless template gives every page the same rel=canonical, most often the home page.
        is_same = entry and (entry.title == document.title or still_names(entry.label, document))
        if is_same and named != rules.canonical(rules.site.path):
            return named
    return rules.canonical(found.page)


def _rewrite(folder: DataFolder, change: Callable[[EditorChoices], EditorChoices]) -> EditorChoices:
    """Under a lock, as another worker may be saving too. A damaged file is left as it is."""
    path = folder.choices
    folder.create()
    try:
        with locked(path.with_suffix(".lock")):
            new = change(old := folder.editors_choices())
            if len(new) > max(MOST_CHOICES, len(old)):
                raise MinPathError(f"There can be {MOST_CHOICES:,} changes at most: undo some.")
            write_whole(path, dump_choices(new))
    except OSError as error:
        raise folder.unwritable(error) from None
    return new


def _objection(choice: EditorChoice, rules: Rules) -> str:
    """Why a choice can have no effect, if it cannot."""
    page, chosen = rules.canonical(choice.page), rules.chosen
    if choice.kind is Kind.LABEL and page in chosen.set_labels:
        return f"This page's label is set in the config file, {_OUTRANKED}"
    if choice.kind is Kind.NEVER_OFFER and page in chosen.set_pinned:
        return f"This page is pinned in the config file, {_OUTRANKED}"
    if choice.kind is Kind.PIN and (objection := why_not_offered(rules.model, page, rules.policy)):
        return f"This page cannot be a shortcut, as {objection}."
    return ""


def _check_place(pin: EditorChoice, rules: Rules) -> None:
    if pin.below:
        return
    view, most = (rules.model, pin.on, rules.policy), rules.settings.shortcuts
    if pin.on == pin.page:
        raise Invalid("on", "That is the pinned page itself. Give the page that should lead to it.")
    if (closed := why_no_block(*view)) == objections.EDITOR_NO_BLOCK or why_no_pins(*view):
        raise Invalid("on", f"That page shows no shortcuts, as {why_no_pins(*view) or closed}.")
    if most and len({*rules.chosen.pins_on(pin.on)} - {pin.page}) >= most:
        raise Invalid("on", f"That page has room for {counted(most, 'pin')}. Undo one first.")


def _label(form: Form) -> str:
    label = " ".join(form.get("label", "").split())
    if not any(category(character)[0] in "LNS" for character in label):
        raise Invalid("label", "Give the words that the shortcut should show.")
    if len(label) > LONGEST_LABEL:
        raise Invalid("label", f"That is {len(label):,} characters. Keep to {LONGEST_LABEL}.")
    if any(category(character) in ("Cc", "Cs") for character in label):
        raise Invalid("label", "That holds a character that cannot be shown. Type it again.")
    return label


def _last_day(form: Form) -> date | None:
    if not (typed := form.get("until", "").strip()):
        return None
    try:
        last = date.fromisoformat(typed)
    except ValueError:
        raise Invalid("until", "Give a date as year-month-day, or leave it empty.") from None
    if last < datetime.now(UTC).date():
        raise Invalid("until", "That day has passed. Give a later one, or leave it empty.")
    return last


def _kind(form: Form) -> Kind:
    try:
        return Kind(form.get("kind", ""))
    except ValueError:
        raise web.HTTPBadRequest(text=f"kind must be one of {', '.join(Kind)}.\n") from None


async def _posted(request: web.Request) -> Form:
    try:
        return {name: text for name, text in (await request.post()).items() if type(text) is str}
    except (ValueError, LookupError):
        raise web.HTTPBadRequest(text="Send a form in UTF-8.\n") from None


def _way_back(form: Form) -> str:
    back = form.get("back", "")
    return back if _BACK.fullmatch(back) else "choices"


def _back(form: Form, done: str) -> web.HTTPSeeOther:
    return web.HTTPSeeOther(URL(_way_back(form), encoded=True).update_query(done=done))
