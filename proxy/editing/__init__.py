"""The HTTP side of adding a block: content codings, caching headers, whole and streamed pages."""
