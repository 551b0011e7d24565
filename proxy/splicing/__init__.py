"""Putting the block into a page. Bytes in, bytes out, no I/O."""
