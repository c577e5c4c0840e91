"""The HTTP service and its web page. Needs the `serve` extra."""
