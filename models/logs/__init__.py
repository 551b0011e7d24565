"""Access logs and journals in, visits out."""
