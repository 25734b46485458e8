"""One module per image library. Each has `read(data: bytes) -> Stack`, which checks sizes first."""
