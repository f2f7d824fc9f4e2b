"""Values and errors to bytes and back. Hosts and workers both use this."""
