"""In these pages, ^ marks where the block belongs, and ~ the script's tag."""

import pytest

from minpath.proxy.editing.markup import Declared
from minpath.proxy.editing.scanner import SCAN_LIMIT, Scanner, has_block
from minpath.proxy.editing.settings import Placement
from minpath.proxy.reasons import Reason
from tests.support.splicing import splice

HEAD = "<!doctype html><html><head><meta charset=utf-8>"
XHTML = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml">'


def verdict(page, encoding="utf-8", **options):
    """Also checks the place of the block, for the page whole and byte by byte."""
    options.setdefault("placement", Placement.TOP)
    expected = page.encode(encoding)
    origin = page.replace("^", "").replace("~", "").encode(encoding)
    whole = splice([origin], lambda _: b"^", **options)
    assert whole[0] == expected
    assert splice([bytes([byte]) for byte in origin], lambda _: b"^", **options) == whole
    return whole[1]


@pytest.mark.parametrize(
    "decoy",
    [
        "<script>document.write('<body>')</script>",
        "<SCRIPT>'</scripts><body>'</SCRIPT >",
        "<script><!-- <script></script><body> --></script>",
        "<script><!-- <body> </script>",
        "<script><!--><script></script>",
        "<script src='a.js'/><body></script>",
        "<!-- <body> -->",
        "<!-- -- > <body> --!>",
        "<!-->",
        "<!--->",
        "<!--[if IE]><body class=ie><![endif]-->",
        "<![if !IE]>",
        '<meta name="description" content="a > b <body>">',
        "<link title = '><body>' href=a>",
        '<link href=a"b>',
        "<title>The <body> element</title>",
        "<style>/* <body> */</style>",
        "<noscript><body class=plain></noscript>",
        "<noframes><body></noframes>",
        "<template><template></template><body><p title='</template>'></template>",
        "<template><script>'</template>'</script><body></template>",
        "</p>",
        "\ufeff",
    ],
)
def test_only_the_real_body_counts(decoy):
    verdict(f"{HEAD}{decoy}</head><body>^<p>Text")


@pytest.mark.parametrize(
    "page",
    [
        "<HTML><BODY BGCOLOR=white>^Text",
        "<body onload='a > b' data-x=\"'>\">^Text",
        "<body\nclass=a\n>\n  ^<p>Text",
        "<body>^",
        "<body>^<",
        '<body><meta charset="koi8-r">^Text',
        "<body>^<!--$--><div>A framework's own comments stay together",
        "<body>^<nav id=menu>",
    ],
)
def test_the_block_opens_the_body(page):
    verdict(page)


@pytest.mark.parametrize(
    "page",
    [
        "<!DOCTYPE html><meta charset=utf-8><title>A</title>\n^<h1>A</h1>",
        "<!doctype html><title>A</title>^Text",
        "<!doctype html>^< 3",
        "<!doctype html>^Ｔext",  # noqa: RUF001 (its first byte is that of a byte order mark)
        "<html><head></head><script></script>^<body-part>",
        "<html>^</html>",
        "<html>^<nav class='cut short",
        f"{HEAD}^<img src=pixel.gif></head><body>",
    ],
)
def test_a_body_needs_no_tag(page):
    verdict(page)


@pytest.mark.parametrize(
    ("page", "why"),
    [
        (f"{HEAD}</head><frameset><noframes><body></noframes></frameset>", Reason.FRAMESET),
        ("<html><center><FRAMESET>", Reason.FRAMESET),
        ("<li>One more row</li>", Reason.FRAGMENT),
        ("<title>Next page</title><main>Swapped in</main>", Reason.FRAGMENT),
        ('{"html": "<body>"}', Reason.FRAGMENT),
        ("<!doctype html><html amp lang=en><body>", Reason.AMP),
        ("<!doctype html><html ⚡><body>", Reason.AMP),
        ('<?xml version="1.0"?><!DOCTYPE wml PUBLIC "a" "b"><wml><head/><card>', Reason.WML),
        ("", Reason.NO_BODY),
        (f"{HEAD}<script>'<body>", Reason.NO_BODY),
        ('<body>\n<nav id="minpath"></nav>', Reason.HAS_BLOCK),
        ("<html><head><img src=pixel.gif><meta charset=koi8-r></head><body>", Reason.ENCODING),
    ],
)
def test_pages_that_are_left_alone(page, why):
    assert verdict(page) is why


def test_an_attribute_that_only_mentions_amp_is_not_amp():
    verdict('<html class="no amp here"><body>^')


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("shift_jis", "表ソ"), ("gb18030", "目录𠀀"), ("windows-1251", "Меню"), ("latin-1", "été")],
)
def test_charsets_that_extend_ascii(encoding, text):
    verdict(f'<html><title>{text}</title><body title="{text}">^{text}', encoding)


def test_a_byte_order_mark_stays_first():
    verdict("\ufeff<!doctype html>^<p>Text")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_left_alone(encoding):
    assert verdict("\ufeff<html><body>Text", encoding) is Reason.ENCODING
    assert verdict("<html><body>Text", encoding) is Reason.FRAGMENT


def test_iso_2022_jp_is_left_alone_as_its_characters_look_like_markup():
    assert b'$"' in "あ".encode("iso-2022-jp")
    assert verdict('<html><body title="あ松">Text', "iso-2022-jp") is Reason.ENCODING


@pytest.mark.parametrize(
    "page",
    [
        f'{XHTML}<head><title/><script src="a.js"/></head><body>^<p/></body></html>',
        f"{XHTML}<head><script><![CDATA[ '</script> > <body>' ]]></script></head><body>^</body>",
        f"{XHTML}<?note > <body> ?><!--><body>--><body>^Text",
        '<!DOCTYPE html [<!ENTITY b "> <body>">]><html><body>^Text',
    ],
)
def test_xhtml_follows_the_rules_of_xml(page):
    verdict(page, xhtml=True)


@pytest.mark.parametrize(
    ("page", "why"),
    [
        (f"{XHTML}<body/></html>", Reason.NO_BODY),
        (f"{XHTML}<p>XML implies nothing</p></html>", Reason.NO_BODY),
        (f"{XHTML}<frameset><noframes><body>", Reason.FRAMESET),
        ("<wml><card/></wml>", Reason.WML),
        ("<svg><foreignObject><body>", Reason.FRAGMENT),
    ],
)
def test_xml_that_is_left_alone(page, why):
    assert verdict(page, xhtml=True) is why


@pytest.mark.parametrize(
    "decoy",
    [
        "",
        "<textarea><!-- minpath --></textarea>",
        "<script>'<!-- minpath -->'</script>",
        "<p title='<!-- minpath -->'>1 < 2</p>",
        "<template><!-- minpath --></template>",
        "<svg><title/><!-- minpath --></svg>",
        "<!-- minpath goes below -->",
    ],
)
def test_the_block_follows_the_first_real_marker(decoy):
    page = f"<head><!-- minpath --></head><body>{decoy}<!--minpath-->^<p><!-- minpath -->"
    verdict(page, placement=Placement.MARKER)


def test_no_marker_no_block():
    assert verdict("<body><p>Text</body>", placement=Placement.MARKER) is Reason.NO_MARKER


def declared_by(page):
    seen = []
    splice([page.encode()], lambda declared: seen.append(declared) or b"^")
    return seen[0]


def test_what_the_head_says_is_noted():
    declared = declared_by(
        '<head><META content="style-src &#39;self&#39;" HTTP-EQUIV=Content-Security-Policy>'
        '<!-- <meta http-equiv="Content-Security-Policy" content="old"> -->'
        '<meta name="Viewport" content="width=device-width"><body>'
    )
    assert declared == Declared(("style-src 'self'",), responsive=True, fixed_scale=False)
    assert not declared_by("<body>").responsive


@pytest.mark.parametrize(
    ("base", "rebased"),
    [
        ('href="https://cdn.example/"', True),
        ("href=//cdn.example", True),
        ('href="/\\cdn.example"', True),
        ('href="/app/"', False),
        ("target=_top", False),
    ],
)
def test_a_base_that_may_lead_elsewhere_is_noted(base, rebased):
    assert declared_by(f"<head><base {base}><body>").rebased is rebased


@pytest.mark.parametrize(
    "shape", ["<script>%b</script>", "<!--%b-->", "<link href='%b'>", "<link href=%b>", "<link %b>"]
)
def test_a_head_of_500_kb_in_small_pieces(shape):
    head = b"<head>" + shape.encode() % (b"x" * 500_000) + b"<body>"
    pieces = [head[at : at + 50] for at in range(0, len(head), 50)]
    assert splice([*pieces, b"Text"], lambda _: b"^", Placement.TOP)[0] == head + b"^Text"


def test_the_scan_has_a_limit():
    def page(size):
        return b"<head><!--".ljust(size - len(b"--><body>T")) + b"--><body>T"

    assert Scanner(Placement.TOP).feed(page(SCAN_LIMIT) + b"ext", False) == SCAN_LIMIT - 1
    too_long = page(SCAN_LIMIT + 1)
    assert splice([too_long], lambda _: b"^") == (too_long, Reason.SCAN_LIMIT)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (b'<p>Text<nav id="minpath"></nav><a href="/minpath">', True),
        (b"<div class=a ID='minpath'>", True),
        (b"<div\nid=minpath>", True),
        (b"<p>\0<div id=minpath>", True),
        (b'<h2 id="minpath-setup">', False),
        (b'<div data-id="minpath">', False),
        (b'<code>&lt;nav id="minpath"&gt;</code>', False),
        (b"<style>#minpath {}</style>", False),
    ],
)
def test_has_block(html, expected):
    assert has_block(html) is expected


@pytest.mark.parametrize(
    "page",
    [
        "<body><p>Text^</body></html>",
        "<BODY>Text\n^</BODY >\n</HTML>\n<!-- cached at noon -->\n",
        "<body><script>'</body></html>'</script><textarea></body></textarea>^</body>",
        "<body><!-- </body></html> -->^",
        "<body><script>document.write('</body>')</script>^",
        "<body>Text</body></html><script>late()</script>^",
        "<body>Text</body><!-- was </body> -->^",
        f"<body>Text</body>{' ' * 3000}^",
        "<!doctype html><title>A</title><p>No tags for the body^",
        "<body>^",
    ],
)
def test_the_block_ends_the_body(page):
    verdict(page, placement=Placement.BOTTOM)


@pytest.mark.parametrize("end", ["<textarea>Te", "<script>let a", "<!-- a > b", "<a href='/"])
def test_a_page_that_is_cut_short_gets_no_block(end):
    assert verdict(f"<body><p>Text{end}", placement=Placement.BOTTOM) is Reason.CUT_SHORT


def test_xhtml_takes_the_block_only_before_its_end_tag():
    options = {"placement": Placement.BOTTOM, "xhtml": True}
    verdict(f"{XHTML}<body><p/>^</body></html>", **options)
    assert verdict(f"{XHTML}<body></body><?late?></html>", **options) is Reason.CUT_SHORT


def test_the_block_of_a_proxy_further_back_is_seen_at_the_end():
    page = f'<body>{"Text" * 999}<nav id="minpath"></nav></body>'
    assert verdict(page, placement=Placement.BOTTOM) is Reason.HAS_BLOCK


@pytest.mark.parametrize(
    ("page", "xhtml"),
    [
        ("<html><head><title></head></title>~</head>\n<body>^</body>", False),
        ("<html><head>~</head><script></script><body>^</body>", False),
        ("<html><template></head></template>~<body>^</body>", False),
        ("<!doctype html><meta charset=utf-8>~<p>Text^", False),
        ("<html><head>~</head>Text^", False),
        (f"{XHTML}<head><title/>~</head><body>^</body></html>", True),
    ],
)
def test_the_scripts_tag_ends_the_head(page, xhtml):
    verdict(page, placement=Placement.BOTTOM, xhtml=xhtml, tag=lambda _: b"~")


@pytest.mark.parametrize(
    "shape",
    [
        (b"<body", b" a", b">"),
        (b"<html>", b"<meta>", b"<body>"),
        (b"<html>", b"</p>", b"<body>"),
        (b"<html><script>", b"<!---->", b"</script><body>"),
        (b"<html><template>", b"<svg>", b"</template><body>"),
        (b"<html><meta http-equiv=content-security-policy content='", b"a,", b"'><body>"),
    ],
)
def test_markup_that_would_take_long_to_read_is_passed_on(shape):
    before, unit, after = shape
    page = before + unit * (2**20 // len(unit)) + after + b"Text"
    assert splice([page], lambda _: b"^") == (page, Reason.SCAN_LIMIT)


def test_the_body_may_be_of_any_length_and_intricacy():
    page = b"<body><p>" + b"<svg a a a>" * (SCAN_LIMIT // 10)
    assert splice([page, b"</body>"], lambda _: b"^")[0] == page + b"^</body>"


def test_the_id_may_be_taken_before_the_content_starts():
    page = '<body id="minpath">Text</body>'
    assert verdict(page, placement=Placement.BOTTOM) is Reason.HAS_BLOCK
