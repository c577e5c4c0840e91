"""From what users point at to the upright RGB pixels that the encoder reads."""
