import asyncio
import sys

import pytest

from minpath.proxy.config import Config
from minpath.proxy.shortcuts.live_rules import LiveRules
from minpath.proxy.upkeep.launcher import Launcher
from minpath.training.retraining.folder import DataFolder, is_locked
from tests.support.peers import eventually


@pytest.mark.slow
async def test_the_upkeep_ends_with_its_children_though_they_miss_a_signal(tmp_path, monkeypatch):
    deaf, started = tmp_path / "python", tmp_path / "started"
    deaf.write_text(f"#!/bin/sh\ntrap '' TERM\nread orders\nsleep 300 &\ntouch {started}\nwait\n")
    deaf.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(deaf))
    folder = DataFolder(tmp_path / "data")
    live = LiveRules(Config({"origin": "http://localhost", "data_dir": folder.path}, None), True)
    running = asyncio.create_task(Launcher(live, folder).run_if_free())
    await eventually(started.exists)
    running.cancel()
    await eventually(lambda: running.done() and not is_locked(folder.review / "upkeep.lock"))
