"""The shortcut side of a request, which the proxy and the middleware share. Start at `view.py`."""
