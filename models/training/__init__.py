"""From logs and a crawl to a model file."""
