"""Training the locator: on boxes that people drew, and on a detector's for other labels."""
