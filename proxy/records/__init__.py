"""What the proxy writes down: the journal, the access log and the metrics."""
