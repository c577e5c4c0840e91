"""Ways to choose tokens, written against `Step` and so independent of network and runtime."""
