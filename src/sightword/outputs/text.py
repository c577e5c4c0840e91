"""Text for the formats that must be UTF-8."""


def valid(text: str) -> str:
    r"""A file name's stray byte is spelled as the table and JSON spell it: FF is \udcff."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
