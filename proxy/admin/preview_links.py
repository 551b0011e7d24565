"""Preview links, on the address at which a browser reaches the site through the proxy."""

import time

from aiohttp import web
from yarl import URL

from minpath.proxy.views.service import ShortcutService
from minpath.proxy.visitors import preview
from minpath.training.crawl.client import fetch_once

_SITE_WAIT_S = 2


class PreviewLinks:
    def __init__(self, service: ShortcutService, listening_on: str) -> None:
        self._service, self._listening_on = service, listening_on

    async def base(self, request: web.BaseRequest) -> str:
        """The site's own address, unless the proxy does not stand in front of the site yet.

        Then it is the proxy's port, on the host by which the operator reached us.
        """
        site, own = self._service.rules.settings.site, self._listening_on
        if site and (own.startswith("unix:") or not await self._site_lacks_proxy()):
            return str(URL(site[0]).origin())
        port = None if own.startswith("unix:") else URL(own).port
        return str(URL.build(scheme="http", host=request.url.host or "localhost", port=port))

    def link(self, base: str, page: str) -> str:
        rules = self._service.rules
        return base + preview.link(rules.preview_key, rules.script_folder, page, time.time())

    def link_to_end(self, base: str) -> str:
        return base + self._service.rules.script_folder + preview.ENDPOINT

    async def redirect(self, request: web.BaseRequest) -> web.Response:
        """All that the port `preview_listen` does."""
        page = request.raw_path if request.raw_path != "/" else self._service.rules.site.path
        location = self.link(await self.base(request), page)
        return web.Response(status=303, headers={"Location": location, "Cache-Control": "no-store"})

    async def _site_lacks_proxy(self) -> bool:
        """Only a proxy refuses a made-up token with 410. With no answer, assume it is there."""
        rules = self._service.rules
        if not rules.settings.front_door:
            return False
        target = f"{rules.script_folder}{preview.ENDPOINT}?token=0"
        return (await fetch_once(rules.settings, target, _SITE_WAIT_S)).status in (200, 404)
