"""The process around the proxy: its checks at the start, sockets, workers and signals."""
