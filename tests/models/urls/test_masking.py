import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minpath.models.urls.masking import stands_for_many
from minpath.models.urls.pages import Site

page_of = Site().page
UUID = "0c79b832-75de-4854-8154-d62774a8dfb8"
HEX = "9f86d081884c7d659a2feaa0c55ad015"
BASE64 = "xjAJXh38I-15wypJXx_uGMBp0E"


@pytest.mark.parametrize(
    ("target", "secret"),
    [
        ("/login?token={}&next=/", "abc"),
        ("/users/password/edit?reset_password_token={}", "s3cr3t"),
        ("/in?user[password]={}", "hunter"),
        ("/wp-login.php?action=rp&key={}", "k7Yq2mXw"),
        ("/callback?code={}&state=1", "4-0AX4XfWh"),
        ("/password-reset/confirm/MQ/{}/", f"c3k2xq-{HEX}"),
        ("/user/reset/12/1798700000/{}/login", BASE64),
        ("/invite/{}", UUID),
        ("/verify-email?id={}", UUID),
        ("/open?t={}", UUID),
        ("/verify/{}", "481516"),
        ("/confirm-your-email-address/{}", "481516"),
        ("/verify?code={}", "4821"),
        ("/login?pin={}", "123-456"),
        ("/anmelden?passwort={}", "abc"),
        ("/kennwort/neu/{}", "k7Yq2mXw"),
        ("/reset-{}.html", UUID),
        ("/items/{}/confirm", UUID),
        ("/order/details/{}", UUID),
        ("/newsletter/{}", UUID),
        ("/posts/preview/{}", UUID),
        ("/potwierdzenie/{}/", UUID),
        ("/konto/neu/{}", HEX),
        ("/s/{}", BASE64),
        ("/s?{}", BASE64),
        ("/a;token={}/b", "abc"),
        ("/go?to=%2Freset%3Ftoken%3D{}", "abc"),
        ("/go?to=https://example.com/reset/{}", "k7Yq2mXw"),
        ("/thanks?to={}@example.org", "jane"),
        ("/thanks?to={}%2Bnews%2540example.org", "jane"),
        ("/thanks?{}@example.org", "jane"),
        ("/people/{}@163.com/settings", "jane"),
        ("/people/{}@bücher.de", "jane"),
        ("/search?q=mail+{}%40example.org+now", "jane"),
    ],
)
def test_a_secret_is_no_part_of_a_page(target, secret):
    page = page_of(target.format(secret))
    assert secret not in page
    assert page_of(page) == page


@pytest.mark.parametrize(
    "page",
    [
        "/index.php?id=7",
        f"/items/{UUID}",
        f"/item?id={UUID}",
        "/2026/03/how-to-reset-a-password/page-2",
        "/help/password-reset/on-your-phone.html",
        "/@jane/why-i-run-1a2b3c4d5e6f",
        "/wiki/List_of_iPhone_15_Pro_models",
        "/api/AbstractHttp2ConnectionHandlerBuilder.html",
        "/countries?code=FR&keyword=passport",
        "/login?next=/basket/",
        "/secretary/2024-report-q3",
        "/news/police-confirm-the-road-is-closed/104567890",
        "/key-rings/123456",
        "/share-prices?code=BP",
        "/img/logo@2x.png",
        "/package/left-pad@1.3.0",
        "/%E6%97%A5%E6%9C%AC%E8%AA%9E/%E3%83%8B%E3%83%A5%E3%83%BC%E3%82%B9",
    ],
)
def test_an_ordinary_page_keeps_its_name(page):
    assert page_of(page) == page


def test_pages_that_only_look_secret_stay_apart_and_files_stay_files():
    one, other = page_of(f"/commit/{HEX}"), page_of(f"/commit/{HEX[::-1]}")
    assert one != other
    assert not stands_for_many(one)
    assert page_of(f"/app.{HEX}.css").endswith(".css")
    assert page_of(f"/report-{UUID}").startswith("/report-~hidden-")  # so patterns still match


def test_nothing_is_left_of_an_address_to_try_a_guess_against():
    assert page_of("/to/jane@example.org") == page_of("/to/john@example.org") == "/to/~hidden"
    assert stands_for_many("/to/~hidden")


@pytest.mark.parametrize("target", ["/cb?code={}", "/invite/{}", "/go?to=%2Fcb%3Fcode%3D{}"])
@pytest.mark.parametrize("code", ["123456", "K7Q2MX", "WDJB-MJHT", "9f86d081"])
def test_nothing_is_left_of_a_short_code_either(target, code):
    assert page_of(target.format(code)) == page_of(target.format("654321"))


@pytest.mark.parametrize(
    "page", ["/product.php?code=123456", "/find?zip_code=110001", "/auth/oauth2", f"/x/{UUID}"]
)
def test_what_may_be_public_can_still_be_offered(page):
    assert not stands_for_many(page_of(page))


PARTS = [*"/?&=;@.", "%2F", "%3F", "%25", "reset", "token", "a.org", "123456", ".css", HEX, UUID]
PARTS += ["code", "item"]


@settings(derandomize=True, max_examples=500)
@given(st.lists(st.sampled_from(PARTS), max_size=12))
def test_a_masked_page_is_its_own_page(parts):
    page = page_of("/" + "".join(parts))
    assert page_of(page) == page
