"""Asking the site for pages as a stranger, between crawls."""
