from itertools import pairwise

import html5lib
from hypothesis import given, settings
from hypothesis import strategies as st

from minpath.proxy.editing.editor import Editor
from minpath.proxy.editing.settings import Placement
from minpath.proxy.reasons import Reason
from tests.support.splicing import fed, splice

BLOCK = b'<nav id="minpath">Shortcuts</nav>'
TAG = b'<script src="ours"></script>'

# Scraps that change the state of a tokenizer, to be thrown together in any order.
TAGS = """<body> <BODY <body/> </body> </head> <head> <html> <p> <div </p> </br> <bod <link <meta
<script> </script> <script </script <title> </title> <style> </style> <noscript> </noscript> <base
<noframes> </noframes> <!-- --> --!> <!--> - <! <? <![CDATA[ ]]> < </ > / /> = " ' a a=b a="
a=' é"""
SCRAPS = st.sampled_from([*TAGS.split(), " ", "\n", "\f", "\v", ' a="b"', "<!-- minpath -->"])
SOUP = st.lists(SCRAPS, max_size=6).map("".join)
SHAPES = st.sampled_from(
    [
        *("<script>%s</script>", "<script><!--%s--></script>", "<!--%s-->", "<title>%s</title>"),
        *("<style>%s</style>", "<noscript>%s</noscript>", '<link title="%s">', "<link %s>", "%s"),
        *('<meta name="a" content="%s">', "<link a='%s'>", '<link a=%s" />', '<script a="%s"/>'),
        *('<meta name="viewport" content="%s">', '<meta charset="%s"', "<header%s>", "<html %s>"),
        "<meta name='a' content='%s'>",
    ]
)
PAGES = st.builds(
    lambda start, head, body, text: f"{start}{''.join(head)}{body}{text}".encode(),
    st.sampled_from(["<!doctype html>", "<html><head>", "<!DOCTYPE html>\n<html lang=en>"]),
    st.lists(st.builds(str.__mod__, SHAPES, SOUP), max_size=4),
    st.sampled_from(["</head><body>", "<BODY a='>'>", "<p>", ""]),
    SOUP,
)
CUTS = st.lists(st.integers(0, 300))


def cut(page, cuts):
    edges = [0, *sorted(at % (len(page) + 1) for at in cuts), len(page)]
    return [page[start:end] for start, end in pairwise(edges)]


def parse(page):
    return html5lib.parse(page.decode(), "dom", namespaceHTMLElements=False, scripting=True)


def outline(tree):
    return html5lib.serialize(tree, "dom", omit_optional_tags=False)


@settings(max_examples=500)
@given(PAGES | st.binary(), CUTS, st.sampled_from(Placement), st.booleans())
def test_any_chunking_gives_the_same_page_and_keeps_the_origins_bytes(page, cuts, placement, xhtml):
    def through(chunks):
        return splice(chunks, lambda _: BLOCK, placement, xhtml, lambda _: TAG)

    out, verdict = through([page])
    assert through(cut(page, cuts)) == (out, verdict)
    assert through(cut(page, range(len(page)))) == (out, verdict)
    assert out.replace(BLOCK, b"", 1).replace(TAG, b"", 1) == page
    assert (BLOCK in out) == isinstance(verdict, int)


@settings(max_examples=500)
@given(PAGES)
def test_an_html5_parser_finds_the_block_in_the_body_and_all_else_as_it_was(page):
    out, verdict = splice([page], lambda _: BLOCK, Placement.TOP)
    tree = parse(out)
    [body] = tree.getElementsByTagName("body")
    if isinstance(verdict, int):
        [block] = tree.getElementsByTagName("nav")
        body.removeChild(block)  # raises unless it is a child of the body
        assert outline(tree) == outline(parse(page))
    elif verdict is not Reason.ENCODING:  # a charset came after the start of the body
        assert verdict is Reason.NO_BODY
        assert not body.getElementsByTagName("p")


@settings(max_examples=300)
@given(PAGES, st.sampled_from([b"", b"</body>", b"</body></html>\n"]))
def test_an_html5_parser_finds_the_tag_in_the_head_and_all_else_as_it_was(page, end):
    out, _ = splice([page + end], None, tag=lambda _: TAG)
    tree = parse(out)
    [head] = tree.getElementsByTagName("head")
    for script in tree.getElementsByTagName("script"):
        if script.getAttribute("src") == "ours":
            head.removeChild(script)  # raises unless it is a child of the head
    assert outline(tree) == outline(parse(page + end))


def test_a_body_goes_out_as_it_comes_but_for_its_closing_tags():
    editor = Editor(lambda *_: BLOCK, lambda _: TAG, Placement.BOTTOM)
    assert fed(editor, b"<html><head></head><body><p>A") == b"<html><head>%b</head><body><p>A" % TAG
    assert fed(editor, b"B</bo") == b"B"
    assert fed(editor, b"dy></html>") == b""
    late = b"<div hidden>React streams this later</div>"
    assert fed(editor, late) == b"</body></html>" + late
    assert fed(editor, b"", last=True) == BLOCK


def test_the_head_goes_out_as_it_comes():
    editor = Editor(lambda *_: BLOCK, None, Placement.TOP)
    for piece in (b"<html><head><script>let a", b"</script><link href=", b"a>", b"</head><body>\n"):
        assert fed(editor, piece) == piece
    assert editor.verdict is None
    assert fed(editor, b"<h1>Late") == BLOCK + b"<h1>Late"
    assert fed(editor, b"<body>") == b"<body>"
    assert fed(editor, b"", last=True) == b""


def test_half_a_tag_waits_as_it_may_start_the_body():
    editor = Editor(lambda *_: BLOCK, None, Placement.TOP)
    assert fed(editor, b"<html><meta charset=utf-8><li") == b"<html><meta charset=utf-8>"
    assert fed(editor, b"nk><li") == b"<link>"
    assert fed(editor, b">") == BLOCK + b"<li>"


def test_a_page_goes_out_while_the_marker_is_sought():
    editor = Editor(lambda *_: BLOCK, None, Placement.MARKER)
    assert fed(editor, b"<body><p>Text<!-- min") == b"<body><p>Text<!-- min"
    assert fed(editor, b"path -->") == b"path -->" + BLOCK


def test_a_fault_in_reading_a_page_loses_none_of_it():
    """Python refuses to read a number of so many digits."""
    policy = b'<meta http-equiv="Content-Security-Policy" content="&#%s;">' % (b"1" * 5000)
    chunks = [b"<!doctype html><html><head>", policy, b"</head><body>Text"]
    editor = Editor(lambda *_: b"BLOCK", None, Placement.TOP)
    assert b"".join(fed(editor, one, one is chunks[-1]) for one in chunks) == b"".join(chunks)
    assert editor.verdict is Reason.ERROR
