"""Making the vocabulary: its labels, their relatives, and how readily each is believed."""
