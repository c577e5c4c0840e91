"""Fitting what turns the decoder and the vocabulary into tags: the mixture and the media."""
