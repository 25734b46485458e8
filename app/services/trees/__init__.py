"""Decision trees as identification keys. `active` answers searches; the rest is for the expert."""
