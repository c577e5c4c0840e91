"""Measures of tags and captions. Describing a photo never imports this."""
