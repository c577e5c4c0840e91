"""The labels that Sightword knows, and how well each one matches a picture's regions."""
