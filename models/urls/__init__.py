"""What a URL says: which page it names, whether it holds a secret, whether it is an action."""
