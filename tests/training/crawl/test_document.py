from hypothesis import given
from hypothesis import strategies as st
from multidict import CIMultiDict

from minpath.models.urls.pages import Site
from minpath.training.crawl.addresses import Addresses
from minpath.training.crawl.document import Document

ADDRESSES = Addresses(Site(("shop.example",)), ())
PIECES = [
    *(b"<!--", b"<title>", b"<?xml encoding='x'?>", b"<base href='", b"<a href='", b"'>", b"//"),
    *(b"<a href='//shop.example/", b"<meta http-equiv=refresh content='", b"<meta charset='"),
    *(b"\\", b"[", b"?", b"..", b"&#0;", b"&#xD800;", b"\xff\xfe", b"\t", b"0;", b"utf-16"),
]
CHARSETS = ["", "utf-16", "x-user-defined", "iso-2022-kr", "iso-2022-jp", "nonsense", "hex"]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=3)), st.sampled_from(CHARSETS))
def test_whatever_a_page_holds_its_hrefs_are_plain_paths_on_this_site(pieces, charset):
    headers = CIMultiDict({"Content-Type": f"text/html; charset={charset}"})
    document = Document(b"".join(pieces), headers, "http://shop.example/a/b")
    for url in ("http://shop.example/?é", *(link.url for link in document.links())):
        if address := ADDRESSES.of(url, document.encoding):
            assert address.href.startswith("/")
            assert not address.href.startswith("//")
            assert all("!" <= character <= "~" and character != "\\" for character in address.href)


def test_names_end_at_their_own_end_tags():
    page = b"<title>On </ul></title><h1><p>Lists</p></h1>x<a href=/a><table><tr><td>B</table></a>y"
    document = Document(page, CIMultiDict(), "http://shop.example/")
    assert (document.title, document.heading) == ("On </ul>", "Lists")
    assert [link.text for link in document.links()] == ["B"]
