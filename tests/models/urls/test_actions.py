import pytest

from minpath.models.urls.actions import is_action, is_personal

ACTIONS = """
/logout /logout.html /users/sign_out /account/LogOff.aspx /user-logout /docs/logout /de/abmelden
/wp-login.php?action=logout /index.php?route=account/logout /ucp.php?mode=logout /?logout
/w/index.php?title=Special:UserLogout /doku.php?do=edit&id=start /shop/?add-to-cart=7 /cart/add
/addToCart/7 /checkout/cart/add/product/7 /basket/remove/3 /posts/7/delete /account/delete
/delete-account /delete_item.php?id=3 /delete-photo/7 /deleteUser?id=3 /blog/7/delete /p?delete=3
/unsubscribe /newsletter/unsubscribe?u=9 /x?_wpnonce=ab12 /x?csrf_token=1 /x?sesskey=1
/reset?token=abc /posts/7/vote /confirm/9f2c41d07be3a655 /orders/12/cancel /%6Cogout
/wiki/Special:UserLogout /wiki/Spezial:Abmelden
/koszyk/dodaj/7 /carrinho/adicionar?id=7 /wyloguj /w/index.php?title=A&veaction=edit
"""
INNOCENT = """
/ /docs/how-to-delete-a-file /docs/delete /reference/operators/delete /api/remove.html
/help/how-to-log-out /help/logout-problems /2024/05/remove-stains /blog/delete-your-account
/how-to-add-to-cart-in-react /cart /login /about/votes /vote /subscribe /library/token.html
/index.php?id=7 /index.php?action=view&id=7 /doku.php?id=wiki:syntax /catalogout-of-print
/films?genre=action /search?q=how+to+delete /products/trash-cans /services/removals /?action=
"""


@pytest.mark.parametrize("page", ACTIONS.split())
def test_an_action_is_recognised(page):
    assert is_action(page)


@pytest.mark.parametrize("page", INNOCENT.split())
def test_a_page_that_only_speaks_of_an_action_is_not_one(page):
    assert not is_action(page)


@pytest.mark.parametrize(
    "page",
    [
        "/pl/koszyk",
        "/blog/wp-admin/",
        "/wiki/Sp%C3%A9cial:Connexion",
        "/?title=Special:Preferences",
    ],
)
def test_a_basket_or_an_editor_is_personal(page):
    assert is_personal(page)
