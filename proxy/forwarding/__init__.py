"""Relaying requests and replies without changing them."""
