"""What the crawl, the log readers and the proxy all need to know about HTTP."""
