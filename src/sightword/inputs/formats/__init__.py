"""A reader for each format that needs more than Pillow gives.

None uses `Image.open`. Its limit on pixels and its handling of cut files are settings for the whole
process, and those belong to the program that calls Sightword.
"""
