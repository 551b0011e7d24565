import pytest

from minpath.training.http.csp import Styling, linking, scripting, styling

FREE = Styling(element=True, nonce="", attribute=True)
NONE = Styling(element=False, nonce="", attribute=False)
NONCE = Styling(element=True, nonce="b2s=", attribute=False)


@pytest.mark.parametrize(
    ("policies", "expected"),
    [
        ([], FREE),
        (["script-src 'self'; frame-ancestors 'none'"], FREE),
        (["default-src 'none'; STYLE-SRC 'Unsafe-Inline'"], FREE),
        (["default-src 'self'"], NONE),
        (["style-src *"], NONE),
        (["default-src 'unsafe-inline'; style-src"], NONE),
        (["style-src 'self'; style-src 'unsafe-inline'"], NONE),
        (["style-src 'unsafe-inline' 'sha256-b2s='"], NONE),
        (["style-src 'unsafe-inline', default-src 'self'"], NONE),
        (["script-src 'nonce-b2s='; style-src 'self'"], NONE),
        (["style-src 'nonce-b2s='", "style-src 'nonce-other'"], NONE),
        (["style-src 'nonce-\"><b'"], NONE),
        (["style-src 'unsafe-inline' 'nonce-b2s='"], NONCE),
        (["default-src 'nonce-a' 'nonce-b2s='", "img-src *", "style-src 'nonce-b2s='"], NONCE),
        (["style-src 'self'; style-src-attr 'unsafe-inline'"], NONE._replace(attribute=True)),
        (["style-src-attr 'none'"], FREE._replace(attribute=False)),
    ],
)
def test_what_policies_allow(policies, expected):
    assert styling(policies) == expected


@pytest.mark.parametrize(
    ("policies", "nonce"),
    [
        ([], ""),
        (["default-src 'self'", "img-src 'none'"], ""),
        (["script-src https://example.com; connect-src *"], ""),
        (["script-src 'self' 'nonce-a'"], ""),
        (["default-src *.com", "default-src http://example.com:*", "default-src https://*"], ""),
        (["default-src *.example.com example.com:8443 wss://example.com"], None),
        (["script-src 'none'; script-src-elem https:"], ""),
        (["sandbox allow-same-origin allow-scripts"], ""),
        (["script-src 'nonce-a' 'strict-dynamic'; require-trusted-types-for 'script'"], "a"),
        (["script-src 'self' 'sha256-a' 'strict-dynamic'"], None),
        (["script-src 'nonce-a'", "script-src 'nonce-b'"], None),
        (["script-src 'unsafe-inline' https://cdn.example"], None),
        (["script-src https://example.com/js/"], None),
        (["default-src 'none'; script-src 'self'"], None),
        (["default-src 'nonce-a'"], None),
        (["connect-src https://api.example"], None),
        (["sandbox allow-scripts"], None),
    ],
)
def test_where_the_script_may_run(policies, nonce):
    assert scripting(policies, "https://example.com") == nonce


@pytest.mark.parametrize(
    ("policies", "nonce"),
    [
        ([], ""),
        (["default-src 'self'", "script-src 'none'"], ""),
        (["style-src 'none'; style-src-elem example.com"], ""),
        (["style-src 'nonce-a'", "default-src 'self'"], "a"),
        (["style-src 'unsafe-inline' https://cdn.example"], None),
        (["default-src 'self', style-src"], None),
    ],
)
def test_where_the_sheet_may_load(policies, nonce):
    assert linking(policies, "https://example.com") == nonce
