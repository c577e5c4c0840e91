"""From the decoder's labels and the vocabulary's matches to one list of scored tags."""
