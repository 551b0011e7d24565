"""Install the product in a clean environment outside the checkout, and use it.

    python .ci/check_install.py WHAT      a wheel, or a URL such as git+file:///path

An editable install finds packages and templates that a wheel may lack.
"""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import venv
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

CHECKOUT = Path(__file__).resolve().parent.parent
PHONE = {"User-Agent": "Mozilla/5.0 (iPhone) AppleWebKit/605 Mobile/15E148", "Accept": "text/html"}


def fetch(url, headers):
    with urlopen(Request(url, headers=headers), timeout=60) as reply:
        return reply.read().decode()


@contextmanager
def serving(*command):
    """Gives the URLs of the public port and the admin port."""
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        public, admin = (f"127.0.0.1:{probe.getsockname()[1]}" for probe in (a, b))
    with subprocess.Popen([*command, "--listen", public, "--admin-listen", admin]) as process:
        try:
            for _ in range(600):
                assert process.poll() is None, f"{command[1]} exited"
                try:
                    fetch(f"http://{admin}/healthz", {})
                    break
                except OSError:
                    time.sleep(0.2)
            yield f"http://{public}", f"http://{admin}"
        finally:
            process.terminate()


def install_light(what, pins):
    """By the documented steps."""
    venv.create("light", with_pip=True)
    pip = ["light/bin/pip", "install", "--quiet", "--constraint", pins]
    subprocess.run([*pip, "--requirement", CHECKOUT / "requirements/serving.txt"], check=True)
    subprocess.run([*pip, "--no-deps", what], check=True)
    return "light/bin/minpath"


def main(what):
    venv.create("env", with_pip=True)
    pins = CHECKOUT / "constraints.txt"
    subprocess.run(["env/bin/pip", "install", "--quiet", "--constraint", pins, what], check=True)
    light = install_light(what, pins)
    minpath = "env/bin/minpath"
    subprocess.run([minpath, "--help"], check=True, stdout=subprocess.DEVNULL)

    with serving(minpath, "demo") as (demo, admin):
        goal = re.search(r'id="minpath".*?<a href="([^"]+)"', fetch(demo, PHONE), re.DOTALL)[1]
        assert "Adding up to 3" in fetch(admin, {})
        route = [goal[: slash.end()] for slash in re.finditer("/", goal)]
        Path("simulated.txt").write_text(f"{' '.join(route)}\n" * 50)
        for command in (["train", "--origin", demo], ["report", "--output", "report.html"]):
            subprocess.run([minpath, *command, "simulated.txt"], check=True)

        # Tablets get no block from the demo's own proxy, so this one is the second's.
        options = ("--origin", demo, "--model", "model.npz", "--data-dir", "data", "--tablets")
        with serving(light, "serve", *options) as (proxy, _):
            tablet = PHONE | {"User-Agent": "Mozilla/5.0 (iPad) AppleWebKit/605"}
            assert '<nav id="minpath"' not in fetch(demo, tablet)
            assert f'href="{goal}"' in fetch(proxy, tablet)
    for command in (["train", "simulated.txt"], ["serve", "--origin", demo]):
        refused = subprocess.run([light, *command], capture_output=True, text=True, timeout=60)
        assert "needs the training libraries" in refused.stderr
    for command in (["suggest", "model.npz", "/"], ["rollback", "--help"], ["check", "--help"]):
        subprocess.run([light, *command], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["light/bin/python", "-c", "import minpath.proxy.middleware"], check=True)
    print(
        f"Installed {Path(what).name}: demo, train and report work, and the light install serves."
    )


if __name__ == "__main__":
    wanted = sys.argv[1] if "://" in sys.argv[1] else str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(wanted)
