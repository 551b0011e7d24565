import pytest

from minpath.proxy.server.sockets import leads_to


@pytest.mark.parametrize(
    ("origin", "listener"),
    [
        ("http://127.0.0.1:8080", "http://127.0.0.1:8080"),
        ("http://localhost:8080", "http://127.0.0.1:8080"),
        ("http://localhost", "http://0.0.0.0:80"),
        ("http://127.0.0.1", "http://127.0.0.1:80"),
        ("http://127.0.0.1:8080", "http://[::]:8080"),
        ("http://0.0.0.0:8080", "http://0.0.0.0:8080"),
        ("unix:/run/site.sock", "unix:/run/site.sock"),
    ],
)
def test_an_origin_that_is_the_proxy_itself_is_noticed(origin, listener):
    assert leads_to(origin, listener)


@pytest.mark.parametrize(
    ("origin", "listener"),
    [
        ("http://localhost:8000", "http://0.0.0.0:8080"),
        ("https://localhost", "http://0.0.0.0:80"),
        ("http://app", "http://0.0.0.0:80"),
        ("http://127.0.0.2:8080", "http://127.0.0.1:8080"),
        ("unix:/run/site.sock", "unix:/run/minpath.sock"),
        ("http://localhost", "unix:/run/minpath.sock"),
    ],
)
def test_another_port_or_host_is_no_loop(origin, listener):
    assert not leads_to(origin, listener)
