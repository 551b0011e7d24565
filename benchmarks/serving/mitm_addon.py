"""A mitmproxy add-on that adds a fixed block and compresses the page."""

import os


def response(flow):
    if flow.response.headers.get("content-type", "").startswith("text/html"):
        block = os.environ["BENCHMARK_BLOCK"].encode()
        page = flow.response.content.replace(b"<body>", b"<body>" + block, 1)
        flow.response.headers["content-encoding"] = "gzip"
        flow.response.content = page
