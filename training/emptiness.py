"""A model that offers nothing is never a quiet success."""

from collections import Counter
from collections.abc import Iterator

from minpath.models import objections
from minpath.models.coverage import Approaches, known_pages, possible_on
from minpath.models.policy import Policy
from minpath.models.predictors.settings import USUAL_COUNT
from minpath.models.site_model import SiteModel
from minpath.models.traffic import Traffic
from minpath.training.crawl.verdicts import people_by_page


def pages_with_shortcuts(model: SiteModel, policy: Policy) -> Iterator[str]:
    """Those that the list of shortcuts will show."""
    approaches = Approaches(model)
    for page in dict.fromkeys(known_pages(model, policy)):
        tries = (), approaches.to(page)  # the first is far quicker, and mostly enough
        if any(possible_on(model, page, befores, USUAL_COUNT, policy) for befores in tries):
            yield page


def why_no_shortcuts(model: SiteModel, traffic: Traffic) -> str:
    """A sentence with the likeliest cause and its fix."""
    viewed = people_by_page(traffic.visits)
    ((objection, count),) = Counter(map(model.gate.why_barred, viewed)).most_common(1)
    cause = f"{count:,} of the {len(viewed):,} pages viewed may not be offered ({objection})"
    fix = "minpath suggest --why explains a page"
    if objection == objections.UNDISCOVERED:
        fix = "check --site, with its path if the site has one, or see --start-urls"
    elif objections.is_too_few_people(objection):
        fix = "it takes more traffic"
    elif not objection:
        cause = "the pages that visitors go on to are linked already, or save too little"
        fix = "it takes more traffic, or see --offer-linked, --min-chance and --min-savings"
    return f"The model has no shortcut on any page, as {cause}: {fix}."
