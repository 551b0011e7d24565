"""`minpath demo`: the real training and the real proxy, on a made-up site."""

import socket
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from minpath.cli.demo_site.origin import serving, write_site
from minpath.cli.demo_site.outline import Outline
from minpath.cli.demo_site.surge import Surge
from minpath.cli.demo_site.visitors import VISITS, simulated_log
from minpath.cli.options import only_settings, with_settings
from minpath.models.progress import silent
from minpath.proxy.config import Config
from minpath.proxy.editing.settings import Delivery
from minpath.proxy.server.run import run
from minpath.proxy.settings import Settings
from minpath.training.retraining.folder import DataFolder
from minpath.training.retraining.run import run_once
from minpath.training.settings import RetrainSettings


class _DemoSettings(Settings):
    any_host = True  # a real phone reaches the demo by an address that we cannot know


@with_settings(
    only_settings("listen", "admin_listen", "preview_listen", "redis", "shortcuts", "delivery")
)
def demo(config: Config) -> None:
    settings, outline = config.load(), Outline()
    preview = settings.preview_listen or f"127.0.0.1:{_free_port()}"
    url = f"http://{settings.listen.replace('0.0.0.0', '127.0.0.1')}"
    endpoint = f"{url}{settings.script_path}view" if settings.delivery is Delivery.SCRIPT else ""
    with (
        TemporaryDirectory(prefix="minpath-demo-") as name,
        serving(Path(name, "site"), Surge(outline, url, endpoint)) as origin,
    ):
        folder = Path(name)
        write_site(outline, folder / "site", preview_port=preview.rpartition(":")[2])
        print(f"Training on {VISITS:,} simulated visits to a made-up site...", flush=True)
        log = folder / "access.log"
        log.write_text("".join(simulated_log(outline, origin)))
        own = {"origin": origin, "data_dir": folder / "data", "logs": (str(log),)}
        _train(RetrainSettings.model_validate(own))
        print(f"\n  On a desktop, open {url}/phone/ to see what a phone gets at {url}/")
        print("  Ctrl-C stops the demo.\n", flush=True)
        flags = {**config.flags, **own, "model": None, "workers": 1, "site": ()}
        flags["preview_listen"] = preview
        run(replace(config, flags=flags, kind=_DemoSettings))


def _train(settings: RetrainSettings) -> None:
    """Train once, and backdate the first run so that the next one is a day away."""
    run_once(settings, silent)  # it takes a moment, so it need not say so
    folder = DataFolder(settings.data_folder)
    if last := folder.last_run():
        folder.record(replace(last, young_since=0))


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
