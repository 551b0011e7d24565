"""For the operator: which pages a model cannot offer, and why."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from minpath.models.offers.coverage import Approaches, known_pages, possible_on
from minpath.models.offers.policy import Policy
from minpath.models.offers.site_model import SiteModel
from minpath.models.predictors.settings import USUAL_COUNT
from minpath.models.site import objections
from minpath.models.site.catalog import Catalog
from minpath.models.site.gate import Gate
from minpath.models.trails.networks import people_by_page
from minpath.models.trails.traffic import Traffic
from minpath.models.urls.actions import is_action, is_personal
from minpath.models.urls.hidden import MARK, is_hidden
from minpath.models.urls.pages import matcher, stems_of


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
        cause = "the pages that visitors go on to are in plain sight, or save too little"
        fix = "it takes more traffic, or see --offer-linked, --min-chance and --min-savings"
    return f"The model has no shortcut on any page, as {cause}: {fix}."


_SHARE = 0.05  # of all views, that a folder needs to be named
_SHARE_OF_ONE_PAGE = 0.15  # a new article is often popular, and the next crawl will find it
_FEWEST_VIEWS = 5
_BARRED_SHOWN = 5


def unfound_part(views: Mapping[str, int], catalog: Catalog, policy: Policy) -> str:
    """A sentence on the busiest folder that the crawl never found; empty if none matters."""
    if not catalog.is_crawled:
        return ""
    found = {stem for page in catalog.entries for stem in stems_of(page)}
    left_out = matcher((*policy.excluded, *policy.choices.no_block))
    folders: Counter[str] = Counter()
    pages: dict[str, list[str]] = defaultdict(list)
    for page in sorted(views.keys() - catalog.entries.keys(), key=lambda page: (len(page), page)):
        if left_out(page) or is_personal(page) or is_action(page):
            continue
        *below, _ = stems = stems_of(page.partition(MARK)[0])
        unknown = [stem for stem in below if stem not in found]
        if unknown and not any(_is_private(stem, catalog) for stem in stems):
            folders[unknown[-1]] += views[page]
            pages[unknown[-1]].append(page)
    total = sum(views.values())
    for folder, count in folders.most_common():
        entrance, *others = pages[folder]
        if count >= max(_FEWEST_VIEWS, total * (_SHARE if others else _SHARE_OF_ONE_PAGE)):
            if is_hidden(entrance):
                entrance = next((page for page in others if not is_hidden(page)), f"{folder}/")
            part = f"pages under {folder}/" if others else entrance
            return (
                f"{count / total:.0%} of the views are of {part}, which the crawl "
                f"never found, so no shortcut leads there. If it is public, add "
                f"{entrance} to start_urls; if not, add it to no_block."
            )
    return ""


def _is_private(stem: str, catalog: Catalog) -> bool:
    entries = (catalog.entries.get(page) for page in (stem, f"{stem}/"))
    return any(entry and entry.barred in objections.PRIVATE for entry in entries)


def barred_pages(traffic: Traffic, gate: Gate) -> Iterator[str]:
    """Pages that only the logs know go unnamed: this output may be mailed or logged."""
    people = people_by_page(traffic.visits)
    barred = [page for page, _ in people.most_common() if gate.why_barred(page)]
    yield f"{len(people) - len(barred):,} of the {len(people):,} pages viewed may be offered."
    known = [page for page in barred if page in gate.catalog.entries]
    for page in known[:_BARRED_SHOWN]:
        yield f"  Not {page} (viewers: {people[page]:,}): {gate.why_barred(page)}"
    if unknown := len(barred) - len(known):
        yield f"  Not {unknown:,} that the crawl did not find: if public, see --start-urls"
        if not traffic.site.hosts:
            yield "  If the site's links name its host, give that host as --origin-host"
