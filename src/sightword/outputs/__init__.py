"""From results to bytes: a module for each format, and the files that they go to."""
