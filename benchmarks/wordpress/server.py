"""Debian's WordPress on PHP's own server and a private MariaDB, all within one folder."""

import getpass
import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.wordpress.council import Page
from tests.support.programs import free_port, program, running, wait_until

ROOT = Path("/usr/share/wordpress")
HERE = Path(__file__).resolve().parent


class WordPress:
    def __init__(self, folder: Path, site: str, theme: str, home: Page) -> None:
        self.site, self.theme, self.home = site, theme, home
        self.port = free_port()
        self.origin = f"http://127.0.0.1:{self.port}"
        self.env = os.environ | {"WP_ROOT": str(ROOT), "WP_FOLDER": str(folder), "WP_SITE": site}
        self._ids = {page: 1000 + place for place, page in enumerate(home.tree())}

    def publish(self) -> None:
        """Make the site match the pages, as an editor would."""
        pages = [
            {
                "import_id": self._ids[page],
                "post_parent": self._ids[page.parent] if len(page.route) > 2 else 0,
                "post_name": page.slug,
                "post_title": page.title,
                "post_content": page.content(self.site),
                "menu_order": self._ids[page],
            }
            for page in self.home.tree()
        ]
        wanted = json.dumps({"theme": self.theme, "pages": pages})
        command = [program("php", "php-cli"), HERE / "publish.php"]
        subprocess.run(command, input=wanted, text=True, env=self.env, check=True)


@contextmanager
def _database(folder: Path, log) -> Iterator[None]:
    options = ["--no-defaults", f"--datadir={folder}/db", f"--user={getpass.getuser()}"]
    options += ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"]
    install = [program("mariadb-install-db", "mariadb-server"), *options]
    subprocess.run(install, stdout=log, stderr=log, check=True)
    options += [f"--socket={folder}/db.sock", "--skip-networking", "--skip-grant-tables"]
    with subprocess.Popen([program("mariadbd", "mariadb-server"), *options], stderr=log) as server:
        try:
            wait_until((folder / "db.sock").exists)
            yield
        finally:
            server.terminate()


@contextmanager
def wordpress(folder: Path, site: str, theme: str, home: Page) -> Iterator[WordPress]:
    """`site` is the public address, which WordPress writes into its links."""
    (folder / "cache").mkdir(parents=True)
    own = WordPress(folder, site, theme, home)
    php = [program("php", "php-cli"), "-q", "-d", "opcache.enable_cli=1"]
    php += ["-S", f"127.0.0.1:{own.port}", "-t", ROOT, HERE / "serve.php"]
    with (folder / "servers.log").open("w") as log, _database(folder, log):
        own.publish()
        with running(php, own.port, env=own.env, stderr=log):
            yield own
