"""The reverse proxy and the middleware."""
