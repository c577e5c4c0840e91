"""Training NXTP's decoder: a truncated language model, its lessons and its loss."""
