"""Parse XML safely, and write it back as its author spelled it."""

import codecs
import re

from lxml import etree

from sightword.sidecars.fields import Refusal

Element = etree._Element

# A comment, an instruction, a tag (an empty element is one, however it is written) or text.
_TOKEN = re.compile(
    r"""<!--.*?-->|<\?.*?\?>|<!\[CDATA\[.*?]]>|</[^>]*>"""
    r"""|<(?:"[^"]*"|'[^']*'|[^>"'])*+(?:(?<!/)></[^>]*)?>|[^<]+""",
    re.DOTALL,
)
_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def parse(data: bytes) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise Refusal(f"its XMP does not parse: {error.msg}") from error
    if root.getroottree().docinfo.internalDTD is not None:
        raise Refusal("its XMP has a DOCTYPE, which XMP does not allow")
    return root


class Document:
    def __init__(self, data: bytes) -> None:
        self._data, self._wide = data, _WIDE.get(data[:2])
        self.root = self._parsed()

    def __bytes__(self) -> bytes:
        """lxml forgets quotes, line ends and the layout of attributes, so they are put back."""
        encoding = self._wide or self.root.getroottree().docinfo.encoding or "utf-8"
        try:
            tokens = _TOKEN.findall(self._data.decode(encoding))
        except (UnicodeError, LookupError) as error:
            raise Refusal(f"its XMP does not parse: {error}") from error
        tags = [i for i, token in enumerate(tokens) if re.match("<[^?!]", token)]
        start, end = tags[0], tags[-1] + 1
        spelling = dict(zip(_TOKEN.findall(_text(self._parsed())), tokens[start:end], strict=False))
        plain = _text(self.root)
        text = "".join(spelling.get(token, token) for token in _TOKEN.findall(plain))
        if _text(parse(text.encode())) != plain:
            raise Refusal("its XMP cannot be written back faithfully")
        return "".join([*tokens[:start], text, *tokens[end:]]).encode(encoding, "xmlcharrefreplace")

    def _parsed(self) -> Element:
        return parse(self._data if self._wide else self._data.rstrip(b"\0"))  # as some cameras end


def _text(root: Element) -> str:
    return etree.tostring(root, encoding="unicode")


def append(parent: Element, child: Element) -> Element:
    """Indented like its siblings."""
    if len(parent):
        child.tail, parent[-1].tail = parent[-1].tail, parent.text
    parent.append(child)
    return child


def detach(child: Element) -> None:
    """The reverse of `append`, white space included."""
    parent, previous = child.getparent(), child.getprevious()
    assert parent is not None
    if child.getnext() is None and previous is not None:
        previous.tail = child.tail
    parent.remove(child)
