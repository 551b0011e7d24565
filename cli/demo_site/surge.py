"""A snow day: simulated phones go through the running proxy to a page that few wanted before."""

import json
import time
from itertools import count
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from minpath.cli.demo_site.outline import Outline
from minpath.cli.demo_site.visitors import AGENT

_GOAL = "/schools/primary/calendar/closures/"
_MOST_VISITORS = 200
_APART_S = 0.2


class Surge:
    """With an `endpoint`, the phones report their views there, as the script would."""

    def __init__(self, outline: Outline, url: str, endpoint: str = "") -> None:
        goal = next(page for page in outline.pages if page.path == _GOAL)
        self._route = [page.path for page in (*outline.ancestors(goal), goal)]
        self._url, self._endpoint, self._networks = url, endpoint, count()

    def __call__(self) -> str:
        """Send visitors until one is offered the page. Gives the outcome in words."""
        started = time.monotonic()
        for sent in range(_MOST_VISITORS):
            if self._is_offered_to_a_new_visitor():
                if not sent:
                    return "School closures is trending already."
                seconds = time.monotonic() - started
                return f"After {sent} visitors and {seconds:.0f} seconds, School closures is first."
            time.sleep(_APART_S)
        return f"{_MOST_VISITORS} visitors came, and none was offered School closures."

    def _is_offered_to_a_new_visitor(self) -> bool:
        """They walk the whole way in any case."""
        opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        address = f"10.200.{next(self._networks) % 256}.1"
        headers, bodies = {"User-Agent": AGENT, "X-Forwarded-For": address}, []
        for page in self._route:
            request = Request(self._url + page, headers=headers)
            if self._endpoint:
                report = {"event": "view", "page": page, "referer": headers.get("Referer", "")}
                own = {"Content-Type": "application/json", "Origin": self._url}
                request = Request(self._endpoint, json.dumps(report).encode(), headers | own)
            with opener.open(request, timeout=10) as reply:
                bodies.append(reply.read().decode())
            headers["Referer"] = self._url + page
        return _GOAL in bodies[0]
