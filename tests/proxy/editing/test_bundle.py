"""The script that is served is built from its sources, and committed."""

import gzip
import subprocess

from minpath.proxy.editing.script import script
from tests.support.screens import package_file


def test_the_bundle_is_up_to_date():
    root = package_file("esbuild").parents[1]
    built = subprocess.check_output(["npm", "run", "--silent", "bundle"], cwd=root)
    assert built == script().body, "run `npm run build`"


def test_it_stays_small():
    assert len(gzip.compress(script().body)) <= 8100
