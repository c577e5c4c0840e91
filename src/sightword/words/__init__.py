"""The user's own words: labels to score, words to add or block, and things taught from photos."""
