"""The recipe for everything that Sightword ships. Needs the `train` extra."""
