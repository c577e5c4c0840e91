"""The `sightword` command: a thin layer over the Python API, with a module for each subcommand."""
