"""Which URLs are a site's search results."""

import re

# The parameters in which site searches usually keep their words.
_SEARCH = re.compile(
    r"[?&](?:[kqs]|keys|keywords?|search[_-]?(?:word|terms?|text|query)?|query|term"
    r"|search_api_fulltext|suche|suchbegriff|recherche|buscar?)=[^&/]*(?:&|$)",
    re.IGNORECASE,
)


def is_search(page: str) -> bool:
    return _SEARCH.search(page) is not None
