"""A URL that the crawl did not find may hold a secret, so a model keeps only its digest.

That is enough to offer shortcuts on the page. The digest stands in the nearest folder that is
public anyway, so that a rare page still behaves like its neighbours.
"""

from collections.abc import Callable
from functools import cache
from hashlib import blake2b

from minpath.models.site.catalog import Catalog
from minpath.models.urls.pages import ROOT, stems_of

_MARK = "/#"  # no page holds a #


def veil_for(catalog: Catalog) -> Callable[[str], str]:
    """Gives the name under which a model may keep a page."""
    public = {stem for page in catalog.entries for stem in stems_of(page)}

    @cache
    def veiled(page: str) -> str:
        if page in catalog.entries:
            return page
        folder = next((stem for stem in stems_of(page) if stem in public), ROOT)
        return folder + _MARK + digest_of(page)

    return veiled


def digest_of(page: str) -> str:
    return blake2b(page.encode(), digest_size=8).hexdigest()


def digest_in(name: str) -> str:
    """Empty unless the name is a veiled one."""
    return name.partition(_MARK)[2]
