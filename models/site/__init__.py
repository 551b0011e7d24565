"""What the crawl found out about the site, and which pages may be offered or carry a block."""
