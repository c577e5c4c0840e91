"""What the heads say of one sight: its tags, then their boxes and a caption."""
