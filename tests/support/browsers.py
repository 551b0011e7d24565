"""What browsers send."""

PHONE_AGENT = (
    "Mozilla/5.0 (Linux; Android 14; Pixel 7) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.0.0 Mobile Safari/537.36"
)
DESKTOP_AGENT = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
ACCEPT_HTML = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"

# A row that is on the screen long before its script stays in the page. On a busy machine any script
# may be that late, so this hides the first paint from it, except after a reload.
PROMPT_SCRIPT = """{
    const entries = performance.getEntriesByType.bind(performance);
    performance.getEntriesByType = type =>
        type == 'paint' && entries('navigation')[0].type != 'reload' ? [] : entries(type);
}"""

PHONE = {"User-Agent": PHONE_AGENT, "Accept": ACCEPT_HTML}
DESKTOP = {"User-Agent": DESKTOP_AGENT, "Accept": ACCEPT_HTML}

# For Playwright's browser.new_context.
PHONE_SCREEN = {
    "user_agent": PHONE_AGENT,
    "viewport": {"width": 390, "height": 720},
    "device_scale_factor": 2,
    "is_mobile": True,
    "has_touch": True,
}
