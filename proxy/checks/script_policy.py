"""Whether a page's policy leaves `delivery = "script"` with no way to work."""

from minpath.proxy.editing.replies import page_info
from minpath.proxy.editing.scanner import Scanner, Spot
from minpath.proxy.editing.script import Tag
from minpath.proxy.editing.settings import Delivery, Placement
from minpath.proxy.settings import Settings
from minpath.training.crawl.client import Fetched


def why_script_is_refused(settings: Settings, reply: Fetched) -> str:
    """Empty unless it is. The status page, `/why` and `minpath check` all ask here."""
    if settings.delivery is not Delivery.SCRIPT or reply.status != 200 or not reply.html:
        return ""
    origin = "/".join(reply.url.split("/")[:3])
    page = page_info(origin, reply.headers, settings)
    scanner = Scanner(Placement.TOP, xhtml=page.xhtml)
    spot = scanner.feed(reply.body) or scanner.close()
    tag = Tag(settings.script_path)
    if tag.render(page, spot) if isinstance(spot, Spot) else tag.may_run(page):
        return ""
    return (
        "The site's Content-Security-Policy does not let minpath's script run, so with "
        "delivery = \"script\" no visit is seen and no shortcut is shown. Allow 'self' in "
        'script-src and connect-src, or set delivery = "inline".'
    )
