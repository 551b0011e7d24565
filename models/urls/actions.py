"""URLs that do something when fetched, told by their words from pages that only discuss it.

Only what is unmistakably an action is refused on its words alone. An ambiguous word yields to
evidence that the URL is a page. No list knows every word, so the crawl has its own guards too.
"""

import re
from enum import IntEnum
from functools import lru_cache
from urllib.parse import parse_qsl, unquote

_LOG_OUT = (
    r"(?:log|sign)-?(?:out|off)|abmelden|ausloggen|uitloggen|d[eé]connexion|cerrar-sesi[oó]n"
    r"|wyloguj|logga-ut"
)
_BASKET = r"(?:cart|basket|bag|trolley|wish-?list|compare|favou?rites?)"
_SHOPPING = rf"(?:add|remove|move)-?(?:to|from)-?{_BASKET}|(?:empty|clear)-?{_BASKET}|buy-?now"
_DESTROY = r"delete|remove|destroy|trash|purge|unsubscribe|deactivate|revoke"

# Each is matched against one whole segment, spelled by `_words`.
_ALWAYS = re.compile(f"{_LOG_OUT}|{_SHOPPING}")
_OUTSIDE_ARTICLES = re.compile(
    rf"[a-z]+-?(?:{_LOG_OUT})|(?:{_LOG_OUT})-[a-z]+|(?:{_DESTROY})"
    r"(?:-?(?:my-)?(?:account|user|profile|item|post|comment|all|\d+))?"
)
_ALSO_A_TOPIC = re.compile(r"trash|purge|remove|revoke")
_WITH_ARGUMENT = re.compile(
    rf"(?:{_DESTROY})-?[a-z]+|[a-z]+-(?:{_DESTROY})|del|add|buy|cancel|clear|approve|reject|accept"
    r"|confirm|activate|verify|reset|reset-password|password-reset|toggle|enable|disable|subscribe"
    r"|(?:up|down)?vote|(?:un)?(?:like|follow|publish)|flag|spam|mark-(?:as-)?read"
    r"|hinzuf(?:ue|ü)gen|l(?:oe|ö)schen|entfernen|melden|ajouter|supprimer|agregar|eliminar"
    r"|ajout|a[nñ]adir|adicionar|aggiungi|rimuovi|toevoegen|verwijderen|dodaj|usu[nń]"
)
_IN_BASKET = re.compile(rf"(?:^|/){_BASKET}/(?:add|update|change|clear|empty)(?:-[a-z]+)?(?:/|$)")
_ARTICLES = re.compile(
    r"docs?|documentation|help|support|faq|kb|wiki|manual|guides?|tutorials?|how-?to|reference"
    r"|library|commands|blog|articles?|news"
)
# What follows MediaWiki's Special: is a program's name, although it lies among the articles.
_SPECIAL = re.compile(r"\b(?:e?sp[eé][cz]iaa?le?|specjalna):", re.IGNORECASE)
_IDENTIFIER = re.compile(r"\d+|(?=.*\d)[a-z0-9]{12,}|[0-9a-f-]{32,}")

_ACTING_PARAMETER = re.compile(
    r".*(?:nonce|token|csrf|xsrf).*|sesskey|sectok|form-key|sig|signature"
    rf"|{_LOG_OUT}|{_SHOPPING}|(?:{_DESTROY})(?:-?[a-z]+)?|add|del|vote"
)
_VERB_PARAMETERS = frozenset({"action", "veaction", "act", "do", "cmd", "op", "task"})
_ROUTE_PARAMETERS = _VERB_PARAMETERS | {"route", "controller", "main_page", "page", "view", "title"}
_READING_VERB = re.compile(
    r"(?:view|show|display|list|read|browse|detail)[a-z-]*|[a-z]+-(?:view|list|details?)"
    r"|index|home|page|article|category|product|search|"
)
_LOG_IN = re.compile(
    r"\b(?:(?:log|sign)-?(?:in|on)|user-?login|sso|o?auth|authenticate|authorize|anmelden"
    r"|connexion|sessions?-new|access-denied)\b"
)
_PERSONAL = re.compile(
    r"(?:(?:my|your|shopping|view|user|create|edit)-?)?"
    r"(?:cart|basket|check-?out|pay|payments?|billing|orders?|receipts?|accounts?|profile|settings"
    r"|preferences|dashboard|admin|edit|register|(?:log|sign)-?(?:in|on|up)|password)"
    r"|wp-(?:admin|login)|(?:order|checkout|payment)-(?:received|confirmation|complete|success)"
    r"|(?:reset|forgot|lost|change)-password|password-(?:reset|change)|checkouts"
    r"|warenkorb|kasse|(?:mein-)?konto|anmelden|panier|commande|paiement|mon-compte|connexion"
    r"|carrito|finalizar-compra|mi-cuenta|carrello|winkelwagen|afrekenen"
    r"|einstellungen|bestellung|caisse|cesta|carrinho|finalizar-pedido|minha-conta|cassa|winkelmand|koszyk"
    r"|zam[oó]wienie|varukorg|kassa|(?:shopping|my)-?bag"
)


def is_personal(page: str) -> bool:
    """Whether the URL is that of a basket, a checkout, an account, a log-in or an editor."""
    path, _, query = page.partition("?")
    segments = _segments(unquote(path))
    if any(map(_ARTICLES.fullmatch, segments[:-1])):
        # /wiki/Payment is an article, while /blog/7/edit and /blog/wp-admin are not.
        segments = [one for one in segments if one == "edit" or one.startswith("wp-")]
    for name, value in parse_qsl(query):
        if name.lower() in _ROUTE_PARAMETERS:
            segments += _segments(value)
    return any(map(_PERSONAL.fullmatch, segments))


class Acts(IntEnum):
    """How sure the words of a URL make it that fetching it does something."""

    NO = 0
    MAYBE = 1  # /residents/trash: a page, if a sitemap names it or several people were shown it
    LIKELY = 2  # /posts/7/vote: a page only if a sitemap names it
    SURELY = 3  # /logout


def is_action(page: str) -> bool:
    return acts(page) >= Acts.LIKELY


def acts(page: str) -> Acts:
    path, _, query = page.partition("?")
    found = _path_acts(unquote(path), has_query=bool(query))
    for name, value in parse_qsl(query, keep_blank_values=True):
        if _ACTING_PARAMETER.fullmatch(_words(name)):
            return Acts.SURELY
        adds = value.lower() == "add" and "&" in query  # ?a=add&pid=7
        is_verb = name.lower() in _VERB_PARAMETERS
        if adds or (is_verb and not _READING_VERB.fullmatch(_words(value))):
            found = max(found, Acts.LIKELY)
        # Front controllers carry the path in a parameter: ?route=account/logout.
        found = max(found, _path_acts(value.replace(":", "/"), has_query=False))
    return found


@lru_cache(maxsize=4096)  # a menu repeats on every page
def names_action(link_text: str) -> bool:
    """Whether a link says "Log out" or "Add to basket", whatever its URL."""
    return _ALWAYS.fullmatch(_words(link_text)) is not None


def mentions_log_in(text: str) -> bool:
    """For a URL or a title."""
    return _LOG_IN.search(_words(unquote(text))) is not None


def starts_with_log_in(text: str) -> bool:
    """As "Sign in to Acme" does, and "How to sign in" does not."""
    return _LOG_IN.match(_words(text)) is not None


def _path_acts(path: str, has_query: bool) -> Acts:
    segments, found = _segments(path), Acts.NO
    if _IN_BASKET.search("/".join(segments)) or any(map(_ALWAYS.fullmatch, segments)):
        return Acts.SURELY
    article = path.endswith((".html", ".htm")) or any(map(_ARTICLES.fullmatch, segments[:-1]))
    for at, segment in enumerate(segments):
        # /posts/7/vote and /delete-photo/7 take an argument; /2024/05/remove-stains does not.
        near = segments[at + 1 : at + 2] if "-" in segment else segments[max(at - 1, 0) : at + 2]
        argument = has_query or any(map(_IDENTIFIER.fullmatch, near))
        if (_OUTSIDE_ARTICLES.fullmatch(segment) and (argument or not article)) or (
            _WITH_ARGUMENT.fullmatch(segment) and argument
        ):
            is_topic = _ALSO_A_TOPIC.fullmatch(segment) and not argument
            found = max(found, Acts.MAYBE if is_topic else Acts.LIKELY)
    return found


def _segments(path: str) -> list[str]:
    parts = _SPECIAL.split(path)[-1].split("/")
    return [_words(re.sub(r"\.\w{2,6}$", "", part)) for part in parts if part]


def _words(text: str) -> str:
    """addToCart, add_to_cart and "Add to cart" all become add-to-cart."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text)
    return "-".join(re.findall(r"[^\W_]+", spaced.lower()))
