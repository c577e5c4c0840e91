"""For any label: whether it is in a picture, and where."""
