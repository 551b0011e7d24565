"""The proxy under load. All traffic stays on loopback, and every load ends by itself."""
