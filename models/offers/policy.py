"""What decides the offers besides the model: the operator's choices, and the page checks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import quote, unquote
from weakref import WeakKeyDictionary

from minpath.models.offers.editor_choices import EditorChoices, Kind
from minpath.models.offers.site_model import SiteModel
from minpath.models.site import objections
from minpath.models.site.catalog import Catalog
from minpath.models.urls.actions import is_action, is_personal
from minpath.models.urls.pages import KEPT_IN_HREF, Site, matcher

NO_CATALOG = Catalog.of_pages(())


class Check(NamedTuple):
    """What a stranger got on asking for a page."""

    page: str  # where they ended up, after any move
    href: str
    label: str
    objection: str = ""  # why strangers cannot be sent there
    withdrawn: str = ""  # why the crawl's verdict on it no longer counts, if it does not
    language: str = ""


@dataclass(frozen=True, eq=False)
class Choices:
    """As the settings spell them, and the editors' own, which the settings outrank."""

    site: Site = field(default_factory=Site)
    pins: Mapping[str, Sequence[str]] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    never_offer: tuple[str, ...] = ()
    no_block: tuple[str, ...] = ()
    editors: EditorChoices = ()
    _known: WeakKeyDictionary[Catalog, "Chosen"] = field(
        default_factory=WeakKeyDictionary, init=False, repr=False
    )

    def under(self, model: SiteModel | None) -> "Chosen":
        catalog = model.catalog if model else NO_CATALOG
        chosen = self._known.get(catalog)
        if chosen is None:
            ignored = self.site.ignore_params + (model.site.ignore_params if model else ())
            site = replace(self.site, ignore_params=ignored)
            chosen = self._known[catalog] = Chosen(self, site, catalog)
        return chosen


class Chosen:
    """The choices in a catalog's names for pages, so that any of a page's URLs will do."""

    def __init__(self, choices: Choices, site: Site, catalog: Catalog) -> None:
        def page(target: str) -> str:
            return catalog.canonical(site.page(target))

        edited = {kind: [one for one in choices.editors if one.kind is kind] for kind in Kind}
        self.set_labels = {page(target): label for target, label in choices.labels.items()}
        self.labels = {page(one.page): one.label for one in edited[Kind.LABEL]} | self.set_labels
        self.never_offer = _matching(choices.never_offer, page)
        self.no_block = _matching(choices.no_block, page)
        set_pins = [target for targets in choices.pins.values() for target in targets]
        self.set_pinned = frozenset(map(page, set_pins))
        self.editors_never = {page(one.page) for one in edited[Kind.NEVER_OFFER]} - self.set_pinned
        self.editors_no_block = {page(one.page) for one in edited[Kind.NO_BLOCK]}
        pins = [one for one in edited[Kind.PIN] if page(one.page) not in self.editors_never]
        self._pins = [(_matching((on,), page), pinned) for on, pinned in choices.pins.items()]
        self._editors_pins = [(_matching(one.patterns, page), [one.page]) for one in pins]
        # Each pin as the crawl last saw it, and the pages that the pins' patterns spell out.
        self.pins = {
            target: as_crawled(target, page(target), catalog)
            for target in (*set_pins, *(one.page for one in pins))
        }
        self.pinned = {pin.page: pin for pin in self.pins.values()}
        self.pinned_on = [
            page(on) for on in _spelled_out([*choices.pins, *(one.on for one in pins)])
        ]

    def pins_on(self, page: str) -> list[str]:
        """Targets, in the order of the settings, and then in that in which editors chose them."""
        pins = self._pins if page in self.editors_no_block else self._pins + self._editors_pins
        return [target for matches, targets in pins if matches(page) for target in targets]


def _spelled_out(patterns: Iterable[str]) -> list[str]:
    return [pattern.removesuffix("$") for pattern in patterns if "*" not in pattern]


def _matching(patterns: tuple[str, ...], page: Callable[[str], str]) -> Callable[[str], bool]:
    matches, named = matcher(patterns), frozenset(map(page, _spelled_out(patterns)))
    return lambda page: page in named or matches(page)


def as_crawled(target: str, page: str, catalog: Catalog) -> Check:
    entry = catalog.entries.get(page)
    if entry is None:
        unsafe = objections.ACTION * is_action(page)
        href = quote(target.partition("#")[0], KEPT_IN_HREF)
        return Check(page, href, unquote(page), unsafe)
    objection = entry.barred if objections.bars_a_pin(entry.barred) else ""
    return Check(page, entry.href, entry.label or unquote(page), objection)


# The model cannot vouch for such a page, but a request as a stranger can.
_NEEDS_A_CHECK = (objections.NO_MODEL, objections.NO_NEIGHBOUR, objections.UNKNOWN_LANGUAGE)


class Policy(NamedTuple):
    """All that decides the offers and is not in the model file."""

    min_savings: float = 0.0
    excluded: tuple[str, ...] = ()  # patterns
    min_chance: float = 0.0  # of a block being used
    choices: Choices = Choices()
    # The latest check of each page. Away from the proxy there are none, and the crawl decides.
    checks: Mapping[str, Check] | None = None
    front_door: str = ""  # the public URL, if a server there may guard pages
    trending: Mapping[str, Sequence[str]] = {}  # what each page may offer, best first

    def with_editors(self, editors: EditorChoices) -> "Policy":
        return self._replace(choices=replace(self.choices, editors=editors))

    def excludes(self, page: str) -> bool:
        return bool(self.excluded) and matcher(self.excluded)(page)

    def why_withdrawn(self, page: str) -> str:
        check = self.checks.get(page) if self.checks else None
        return check.withdrawn if check else ""


def why_not_offered(model: SiteModel | None, page: str, policy: Policy) -> str:
    """The settings' objection to a page as a shortcut anywhere, if they have one."""
    if policy.excludes(page):
        return objections.EXCLUDED
    if not policy.choices.site.holds(page):  # the model may be older than that setting
        return objections.OUTSIDE
    choices = policy.choices
    if choices.never_offer and choices.under(model).never_offer(page):
        return objections.NEVER_OFFER
    by_editor = choices.editors and page in choices.under(model).editors_never
    return objections.EDITOR_NEVER_OFFER if by_editor else ""


def why_no_block(model: SiteModel | None, page: str, policy: Policy, pins: bool = False) -> str:
    """Empty if the page may carry the model's shortcuts."""
    return why_closed(model, page, policy, pins) or (
        model.gate.why_no_block(page) if model else objections.NO_MODEL
    )


def why_closed(model: SiteModel | None, page: str, policy: Policy, pins: bool = False) -> str:
    """The policy's own objection to a block on a page. An editor's does not hold for `pins`."""
    if policy.choices.no_block and policy.choices.under(model).no_block(page):
        return objections.NO_BLOCK
    if policy.choices.editors and not pins and page in policy.choices.under(model).editors_no_block:
        return objections.EDITOR_NO_BLOCK
    if policy.excludes(page):
        return objections.EXCLUDED
    # A withdrawn page may have turned into a log-in form.
    return policy.why_withdrawn(page)


def why_no_pins(model: SiteModel | None, page: str, policy: Policy) -> str:
    """Empty if the page may carry pins. UNCONFIRMED until a stranger has asked for its path."""
    objection = why_no_block(model, page, policy, pins=True)
    if objection and objection not in _NEEDS_A_CHECK:
        return objection
    if is_personal(page):
        return objections.PERSONAL
    if objection and is_action(page):
        return objections.ACTION
    is_unread = model is None or (model.catalog.is_crawled and not model.catalog.was_read(page))
    if not (objection or is_unread) or policy.checks is None:
        return ""
    check = policy.checks.get(page.partition("?")[0])
    if check is None:
        return objections.UNCONFIRMED
    return check.objection if objections.bars_a_block(check.objection) else ""


def trend_for(model: SiteModel | None, page: str, policy: Policy) -> Check:
    """A trending page, with any objection that holds on every page. It always needs a check."""
    check = (policy.checks or {}).get(page) or Check(page, page, page, objections.UNCONFIRMED)
    by_policy = why_not_offered(model, page, policy) or why_not_offered(model, check.page, policy)
    return check._replace(objection=by_policy or check.objection or check.withdrawn)


def pin_for(model: SiteModel | None, target: str, policy: Policy) -> Check:
    """A target of the `pins` setting, with any objection that holds on every page."""
    pin = policy.choices.under(model).pins[target]
    objection = why_not_offered(model, pin.page, policy)
    if policy.checks is not None:
        pin = policy.checks.get(pin.page) or pin._replace(objection=objections.UNCONFIRMED)
        objection = objection or why_not_offered(model, pin.page, policy)  # it may have moved
    return pin._replace(objection=objection) if objection else pin
