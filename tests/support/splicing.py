"""Splicing a whole page."""

from functools import partial

from minpath.proxy.editing.block import Blocks, Link, PageInfo
from minpath.proxy.editing.editor import Editor
from minpath.proxy.editing.script import Tag
from minpath.proxy.editing.settings import BlockSettings, Placement

LINKS = (
    Link("/library/collections.abc.html", "Abstract Base Classes for Containers"),
    Link("/2026/03/tide-tables-for-spring/", "Tide tables for spring"),
    Link("/index.php?route=product&id=47", "Waterproof jackets"),
)
PAGE = PageInfo("https://example.com", policies=(), xhtml=False)


def fed(editor, chunk, last=False):
    return b"".join(editor.feed(chunk, last))


def splice(chunks, render, placement=Placement.BOTTOM, xhtml=False, tag=None):
    """The bytes that go out, and the verdict."""
    editor = Editor(render and (lambda declared, _: render(declared)), tag, placement, xhtml)
    return b"".join([*(fed(editor, one) for one in chunks), fed(editor, b"", True)]), editor.verdict


def with_block(html, links=LINKS, page=PAGE, scripted=False, **settings):
    """A page as a phone gets it."""
    settings = BlockSettings(**settings)
    blocks = Blocks(settings, "/_minpath/")
    tag = partial(Tag("/_minpath/", seen=True).render, page) if scripted else None
    render = partial(blocks.render, links, page, scripted=scripted)
    return splice([html], render, settings.placement, page.xhtml, tag)[0]
