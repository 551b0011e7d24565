import gzip
from importlib.resources import files
from xml.etree import ElementTree

import html5lib
import pytest
from multidict import CIMultiDict

from minpath.models.errors import MinPathError
from minpath.proxy.editing.block import Blocks, Link, words_for
from minpath.proxy.editing.markup import Declared
from minpath.proxy.editing.settings import BlockSettings, Placement
from minpath.training.crawl.document import Document
from tests.support.splicing import LINKS, PAGE, with_block

STRICT = PAGE._replace(policies=("default-src 'self'",))
RESPONSIVE = Declared(responsive=True, fixed_scale=True)


def render(links=LINKS, page=PAGE, declared=RESPONSIVE, **settings):
    return Blocks(BlockSettings(**settings)).render(tuple(links), page, declared)


def element(block):
    [nav] = html5lib.parseFragment(block.decode("ascii"), namespaceHTMLElements=False)
    return nav


def links_in(block):
    return [Link(a.get("href"), a.text) for a in element(block).iter("a")]


@pytest.fixture
def template(tmp_path):
    def write(source, encoding="utf-8"):
        path = tmp_path / "own.html"
        path.write_text(source, encoding)
        return path

    return write


@pytest.mark.parametrize("placement", Placement)
@pytest.mark.parametrize("page", [PAGE, STRICT])
def test_the_block_is_one_small_named_nav(placement, page):
    block = render(page=page, placement=placement)
    assert block.startswith(b'<nav id="minpath" aria-label="Shortcuts">')
    assert block.endswith(b"</nav>")
    assert links_in(block) == list(LINKS)
    assert len(block) < 1850
    assert len(gzip.compress(block)) < 950


def test_a_copy_of_the_built_in_template_works_as_an_own_one(template):
    copy = template((files("minpath.templates") / "block.html").read_text("utf-8"))
    assert render(template=copy).replace(b"\n", b"") == render()


def test_other_scripts_are_written_in_ascii():
    block = render([Link("/меню?q=%20", "メニュー 🍜")], heading="Ярлыки")
    assert links_in(block) == [Link("/%D0%BC%D0%B5%D0%BD%D1%8E?q=%20", "メニュー 🍜")]
    assert element(block).get("aria-label") == element(block).find(".//b").text == "Ярлыки"


def test_a_hostile_title_stays_text():
    title = "</a></nav><script>alert(1)</script> \"'&amp; {{ 7 * 7 }}"
    block = render([Link('/"><script>', title)], heading=title)
    assert links_in(block) == [Link("/%22%3E%3Cscript%3E", title)]
    assert element(block).find(".//script") is None


def test_control_and_bidi_characters_are_dropped():
    block = render([Link("/", "a\x00\x1b\x9b\u202e\u2066\udc80b\r\nc")])
    assert links_in(block) == [Link("/", "ab c")]


@pytest.mark.parametrize(
    ("target", "rebased", "href"),
    [
        ("/a", True, "https://example.com/a"),
        ("//other.example/a", False, "https://example.com//other.example/a"),
        ("/\\other.example", False, "/%5Cother.example"),
        ("/\t/other.example", False, "/%09/other.example"),
    ],
)
def test_links_lead_to_this_site(target, rebased, href):
    assert links_in(render([Link(target, "A")], declared=Declared(rebased=rebased))) == [
        Link(href, "A")
    ]


def test_a_host_header_that_is_no_host_is_never_written():
    page = PAGE._replace(origin="https://example.com@other.example")
    assert render(page=page, declared=Declared(rebased=True)) == b""


def test_no_links_no_block():
    assert render([]) == b""


@pytest.mark.parametrize("placement", [Placement.BOTTOM, Placement.TOP])
@pytest.mark.parametrize("page", [PAGE, STRICT])
def test_xhtml_mp_stays_well_formed(placement, page):
    origin = (
        b'<?xml version="1.0" encoding="ISO-8859-1"?>\n<!DOCTYPE html PUBLIC '
        b'"-//WAPFORUM//DTD XHTML Mobile 1.2//EN" "xhtml-mobile12.dtd">\n'
        b'<html xmlns="http://www.w3.org/1999/xhtml"><head><title>\xe9</title></head>'
        b"<body><p>Text</p></body></html>"
    )
    links = (Link("/?a=1&copy=2", "<é>\xa0\x08\uffff]]>"), Link("/b", "B"))
    out = with_block(origin, links, page._replace(xhtml=True), placement=placement)
    anchors = ElementTree.fromstring(out).findall("{*}body/{*}nav//{*}a")
    assert [(a.get("href"), a.text) for a in anchors] == [("/?a=1&copy=2", "<é> ]]>"), ("/b", "B")]


def test_an_operators_template_as_an_editor_saves_it(template):
    source = '\r\n<nav id="minpath" lang="{{ language }}">→ {{ links[0].label }}</nav>\r\n\r\n'
    path = template(source, "utf-8-sig")
    block = render([Link("/", "<b>")], PAGE._replace(language="de"), template=path)
    assert block == b'<nav id="minpath" lang="de">&#8594; &lt;b&gt;</nav>'


@pytest.mark.parametrize(
    ("inside", "page"),
    [
        ('<p style="color:red">A</p>', STRICT),
        ("<style>p{}</style>", STRICT),
        ("<style>p{}</style>", PAGE._replace(policies=("style-src 'nonce-abc'",))),
        ("A<br>B", PAGE._replace(xhtml=True)),
    ],
)
def test_the_built_in_block_stands_in_where_an_operators_would_do_harm(template, inside, page):
    source = f'<nav id="minpath">{inside}</nav>'
    assert render(template=template(source)) == source.encode()
    assert render(page=page, template=template(source)) == render(page=page)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('<nav id="minpath">\n{% for %}</nav>', "line 2"),
        ('<nav id="minpath">{{ links[0].url }}</nav>', "url"),
        ('<nav id="minpath">{{ 1 / 0 }}</nav>', "division by zero"),
        ("<nav>Links</nav>", "one element"),
        ('<style></style><nav id="minpath"></nav>', "one element"),
        ('<nav id="minpath"></nav><nav>More</nav>', "one element"),
        ('<nav id="minpath"><!-- </nav>', "one element"),
        ("", "one element"),
    ],
)
def test_a_bad_template_is_refused_at_the_start(template, source, message):
    with pytest.raises(MinPathError, match=message):
        Blocks(BlockSettings(template=template(source)))


def test_a_template_that_cannot_be_read(template, tmp_path):
    with pytest.raises(MinPathError, match="No such file"):
        Blocks(BlockSettings(template=tmp_path / "missing.html"))
    with pytest.raises(MinPathError, match="save it as UTF-8"):
        Blocks(BlockSettings(template=template('<nav id="minpath"></nav>', "utf-16")))


def test_the_fingerprint_follows_all_that_shapes_the_block(template):
    def fingerprint(**settings):
        return Blocks(BlockSettings(**settings)).fingerprint

    assert fingerprint() == fingerprint()
    others = [fingerprint(), fingerprint(heading="Go to"), fingerprint(placement="top")]
    others += [fingerprint(template=template(f'<nav id="minpath">{n}</nav>')) for n in range(2)]
    assert len(set(others)) == 5


@pytest.mark.parametrize(
    ("heading", "language", "shown"),
    [
        (None, "ja", "ショートカット"),
        (None, "xx", "Shortcuts"),
        ("Go to", "ja", "Go to"),
        ({"en": "Go to", "pt-BR": "Ir para"}, "pt", "Ir para"),
        ({"en": "Go to"}, "fr", "Raccourcis"),
        ({"en": "Go to"}, "", "Go to"),
    ],
)
def test_the_heading_is_in_the_pages_language(heading, language, shown):
    block = render(page=PAGE._replace(language=language), heading=heading)
    assert element(block).get("aria-label") == shown


@pytest.mark.parametrize(
    "heading", [" ", 3, {"French": "A"}, {"fr": ""}, {"pt": "A", "pt-BR": "B"}]
)
def test_a_heading_that_cannot_be_shown_is_refused(heading):
    with pytest.raises(ValueError, match=r"give|no language code"):
        BlockSettings(heading=heading)


@pytest.mark.parametrize(
    ("tag", "heading"), [("zh-TW", "捷徑"), ("zh-Hant-HK", "捷徑"), ("zh-Hans-HK", "捷径")]
)
def test_chinese_is_in_the_characters_of_the_page(tag, heading):
    page = Document(f'<html lang="{tag}">'.encode(), CIMultiDict(), "http://site/")
    assert words_for(page.language, None).heading == heading
    assert words_for(page.language, {"zh": "前往"}).heading == "前往"


def test_a_feature_phone_gets_plain_links_in_few_bytes():
    block = render(page=PAGE._replace(feature_phone=True))
    assert links_in(block) == list(LINKS)
    assert b"style" not in block
    assert len(block) < 400
