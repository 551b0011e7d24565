"""What decides the offers besides the model, and its objections to a page or a pin."""

from typing import NamedTuple

from minpath.models import objections
from minpath.models.actions import is_action, is_personal
from minpath.models.choices import Checks, Choices, Pin
from minpath.models.pages import matcher
from minpath.models.site_model import SiteModel

# The model cannot vouch for such a page, but a request as a stranger can.
_DOUBTS = (objections.NO_MODEL, objections.NO_NEIGHBOUR, objections.UNKNOWN_LANGUAGE)


class Policy(NamedTuple):
    """All that decides the offers and is not in the model file."""

    min_savings: float = 0.0
    excluded: tuple[str, ...] = ()  # patterns
    withdrawn: frozenset[str] = frozenset()  # pages that have gone since training
    min_chance: float = 0.0  # of a block being used
    choices: Choices = Choices()
    checks: Checks | None = None  # away from the proxy, a pin passes unless the crawl objects
    front_door: str = ""  # the public URL, if a server there may guard pages

    def excludes(self, page: str) -> bool:
        return bool(self.excluded) and matcher(self.excluded)(page)


def why_not_offered(model: SiteModel | None, page: str, policy: Policy) -> str:
    """The settings' objection to a page as a shortcut anywhere, if they have one."""
    if policy.excludes(page):
        return objections.EXCLUDED
    if not policy.choices.site.holds(page):  # the model may be older than that setting
        return objections.OUTSIDE
    vetoed = policy.choices.never_offer and policy.choices.under(model).never_offer(page)
    return objections.NEVER_OFFER if vetoed else ""


def why_no_block(model: SiteModel | None, page: str, policy: Policy) -> str:
    """Empty if the page may carry the model's shortcuts."""
    return why_closed(model, page, policy) or (
        model.gate.why_no_block(page) if model else objections.NO_MODEL
    )


def why_closed(model: SiteModel | None, page: str, policy: Policy) -> str:
    """The policy's own objection to any block on a page, if it has one."""
    if policy.choices.no_block and policy.choices.under(model).no_block(page):
        return objections.NO_BLOCK
    if policy.excludes(page):
        return objections.EXCLUDED
    # A withdrawn page may have turned into a log-in form.
    return objections.WITHDRAWN if page in policy.withdrawn else ""


def why_no_pins(model: SiteModel | None, page: str, policy: Policy) -> str:
    """Empty if the page may carry pins. UNCONFIRMED until a stranger has asked for its path."""
    objection = why_no_block(model, page, policy)
    if objection and objection not in _DOUBTS:
        return objection
    if is_personal(page):
        return objections.PERSONAL
    if objection and is_action(page):
        return objections.ACTION
    if not objection or policy.checks is None:
        return ""
    return policy.checks.pages.get(page.partition("?")[0], objections.UNCONFIRMED)


def pin_for(model: SiteModel | None, target: str, policy: Policy) -> Pin:
    """A target of the `pins` setting, with any objection that holds on every page."""
    pin = policy.choices.under(model).pins[target]
    objection = why_not_offered(model, pin.page, policy)
    if policy.checks is not None:
        pin = policy.checks.pins.get(target) or pin._replace(objection=objections.UNCONFIRMED)
        objection = objection or why_not_offered(model, pin.page, policy)  # it may have moved
    return pin._replace(objection=objection) if objection else pin
