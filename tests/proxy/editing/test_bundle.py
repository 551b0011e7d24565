"""The script that is served is built from its sources, and committed."""

import gzip
import subprocess
import zlib

import pytest

from minpath.proxy.editing.script import script
from tests.support.screens import package_file


def test_the_bundle_is_up_to_date():
    root = package_file("esbuild").parents[1]
    built = subprocess.check_output(["npm", "run", "--silent", "bundle"], cwd=root)
    assert built == script().body, "run `npm run build`"


@pytest.mark.skipif("ng" in zlib.ZLIB_RUNTIME_VERSION, reason="zlib-ng gives other sizes")
def test_it_is_no_larger_than_that_of_0_2_0():
    assert len(gzip.compress(script().body, 9)) <= 8078
