"""What the heads learn from: photos and texts as the encoder sees them, and captions' nouns."""
