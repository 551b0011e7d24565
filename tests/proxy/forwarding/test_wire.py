"""wire.py alone uses aiohttp's private parts. When one changes, the test that fails names it."""

import ast
import asyncio
import inspect
from pathlib import Path
from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp.base_protocol import BaseProtocol
from multidict import CIMultiDict, CIMultiDictProxy

from minpath.proxy.forwarding import wire

WIRE = Path(wire.__file__).resolve()
CHANGED = f"aiohttp {aiohttp.__version__} has changed %s: adapt proxy/forwarding/wire.py"
PUBLIC_MODULES = {"aiohttp", "aiohttp.abc", "aiohttp.typedefs", "aiohttp.web"}

ATTRIBUTES = {
    "BaseProtocol": "_buffer_paused _drain_helper _parser _pause_reading_for_buffer _paused "
    "_reading_paused _resume_reading_for_buffer _upgraded",
    "BaseConnector": "_factory",
    "StreamReader": "_buffer",
}
# What is overridden, or called by position, with the parameters that come first.
SIGNATURES = {
    (BaseProtocol, "resume_reading"): "self resume_parser",
    (aiohttp.StreamReader, "__init__"): "self protocol limit",
    (aiohttp.BaseConnector, "connect"): "self req traces timeout",
}


def nodes(path, kind):
    return [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, kind)]


@pytest.mark.parametrize("name", ATTRIBUTES)
async def test_the_private_attributes_are_there(name):
    loop = asyncio.get_running_loop()
    instance = {
        "BaseProtocol": lambda: BaseProtocol(loop),
        "BaseConnector": aiohttp.BaseConnector,
        "StreamReader": lambda: aiohttp.StreamReader(BaseProtocol(loop), 1, loop=loop),
    }[name]()
    gone = [f"{name}.{part}" for part in ATTRIBUTES[name].split() if not hasattr(instance, part)]
    assert not gone, CHANGED % gone


@pytest.mark.parametrize(("owner", "method"), SIGNATURES)
def test_the_methods_take_what_they_took(owner, method):
    changed, expected = CHANGED % f"{owner.__name__}.{method}", SIGNATURES[owner, method].split()
    assert hasattr(owner, method), changed
    assert (
        list(inspect.signature(getattr(owner, method)).parameters)[: len(expected)] == expected
    ), changed


def test_aiohttps_parser_of_forwarded_takes_our_request():
    headers = CIMultiDictProxy(CIMultiDict(Forwarded='for="[::1]";proto=https, for=_hidden'))
    head = SimpleNamespace(method="GET", path="/", version=None, headers=headers, should_close=1)
    hops = wire.Request(head, aiohttp.EMPTY_PAYLOAD, "").forwarded
    assert hops == ({"for": "[::1]", "proto": "https"}, {"for": "_hidden"}), CHANGED % "forwarded"


def test_every_private_part_in_use_is_listed_here():
    attributes = nodes(WIRE, ast.Attribute)
    used = {node.attr for node in attributes if node.attr[0] == "_" and node.attr[1] != "_"}
    ours = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    ours |= {node.name for node in nodes(WIRE, ast.FunctionDef)}
    listed = {*" ".join(ATTRIBUTES.values()).split(), *(method for _, method in SIGNATURES)}
    assert used - ours - listed == set()


def test_no_other_file_reaches_below_the_public_interface():
    root = WIRE.parents[2]
    sources = [path for top in ("proxy", "training", "cli") for path in (root / top).rglob("*.py")]
    assert WIRE in sources
    for path in set(sources) - {WIRE}:
        modules = {node.module or "" for node in nodes(path, ast.ImportFrom)}
        modules |= {alias.name for node in nodes(path, ast.Import) for alias in node.names}
        assert {name for name in modules if name.startswith("aiohttp")} <= PUBLIC_MODULES, path
