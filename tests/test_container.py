"""The Dockerfile's health check, as far as it can be run without Docker."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.crawling import page, serving
from tests.support.programs import free_port

DOCKERFILE = (Path(__file__).parents[1] / "Dockerfile").read_text()


def test_the_health_check_goes_past_an_http_proxy():
    _, *arguments = json.loads(re.search(r"HEALTHCHECK.*\n *CMD (.*)", DOCKERFILE)[1])
    with serving({"/healthz": page("ok")}) as admin:
        command = [word.replace("http://127.0.0.1:8081", admin.url) for word in arguments]
        environment = os.environ | {"http_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": ""}
        subprocess.run([sys.executable, *command], env=environment, check=True)
        assert admin.fetched == ["/healthz"]
