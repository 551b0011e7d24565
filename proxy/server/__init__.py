"""The process around the proxy: sockets, workers, signals and retraining."""
