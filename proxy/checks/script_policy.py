"""Whether a page's policy leaves `delivery = "script"` with no way to work."""

from minpath.proxy.editing.scanner import Scanner
from minpath.proxy.editing.settings import Delivery, Placement
from minpath.proxy.settings import Settings
from minpath.training.crawl.client import Fetched
from minpath.training.http.csp import policies_of, scripting
from minpath.training.http.documents import is_xhtml


def why_script_is_refused(settings: Settings, reply: Fetched) -> str:
    """Empty unless it is. The status page, `/why` and `minpath check` all ask here."""
    if settings.delivery is not Delivery.SCRIPT or reply.status != 200 or not reply.html:
        return ""
    origin = "/".join(reply.url.split("/")[:3])
    scanner = Scanner(Placement.TOP, xhtml=is_xhtml(reply.headers["Content-Type"]))
    scanner.feed(reply.body, last=True)
    in_page = scanner.page.declared.policies
    policies = (*policies_of(reply.headers), settings.front_policy or "", *in_page)
    if scripting(policies, origin) is not None:
        return ""
    return (
        "The site's Content-Security-Policy does not let minpath's script run, so with "
        "delivery = \"script\" no visit is seen and no shortcut is shown. Allow 'self' in "
        'script-src and connect-src, or set delivery = "inline".'
    )
