import pytest

from minpath.training.http.clients import NETWORKS, network_of


@pytest.mark.parametrize(
    ("address", "neighbour", "stranger"),
    [
        ("198.51.100.7", "198.51.100.250", "198.51.101.7"),
        ("198.51.100.7:40264", "::ffff:198.51.100.9", "203.0.113.7"),
        ("2001:db8:1:1::1", "[2001:db8:1:ffff::2]:443", "2001:db8:2:1::1"),
    ],
)
def test_neighbours_are_one_network(address, neighbour, stranger):
    assert network_of(address) == network_of(neighbour) != network_of(stranger)
    assert 0 <= network_of(address) < NETWORKS


@pytest.mark.parametrize("address", ["", "unknown", "host.example", "/run/a.sock", "1" * 9999])
def test_what_is_no_address_has_no_network(address):
    assert network_of(address) is None
