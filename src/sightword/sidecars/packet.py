"""Read and change a few properties of an XMP packet, in any of RDF's forms. The rest stays."""

from collections.abc import Iterable

from lxml import etree

from sightword.sidecars.document import Document, Element, append, detach
from sightword.sidecars.fields import (
    FAMILY,
    KNOWN,
    NAMESPACES,
    RECORD,
    Field,
    Item,
    Refusal,
    Values,
)

RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
BLANK = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{RDF[1:-1]}">
  <rdf:Description rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
""".encode()


class Packet:
    def __init__(self, data: bytes | None) -> None:
        self._document = Document(BLANK if data is None else data)
        rdf = next(self._document.root.iter(f"{RDF}RDF"), None)
        if rdf is None:
            raise Refusal("it is not XMP: there is no rdf:RDF element")
        self._rdf = rdf
        self._ours: Element | None = None  # the block for new properties
        if data is None:  # the blank's own block only shows how to indent
            self._new_block()
            detach(rdf[0])
        if any(name.startswith(f"{{{FAMILY}") and name != RECORD.tag for name in self.names()):
            raise Refusal("a newer version of Sightword wrote to it")

    def __bytes__(self) -> bytes:
        if self._ours is not None:
            etree.cleanup_namespaces(self._ours)
            etree.indent(self._ours, " ", level=2)
        return bytes(self._document)

    def names(self) -> list[str]:
        """Of every property, known to us or not."""
        return [name for block in self._blocks() for name in _names(block)]

    def values(self) -> Values:
        """Of the known fields that are there, even if empty."""
        names = set(self.names())
        return {field: self.items(field) for field in KNOWN if field.tag in names}

    def items(self, field: Field) -> list[Item]:
        blocks, tag = self._blocks(), field.tag
        short = [Item(text) for block in blocks if (text := block.get(tag)) is not None]
        return short + [_item(x) for holder in self._holders(field) for x in _leaves(holder)]

    def add(self, field: Field, items: Iterable[Item]) -> None:
        """After what an array holds, or in place of plain text."""
        if not field.array:
            self.drop(field)
        for item in items:
            if field.array:
                array = self._array(field)
                leaf = append(array, array.makeelement(f"{RDF}li"))
            else:
                leaf = self._new(field)
            leaf.text = item.text or None
            if field.array == "Alt":
                leaf.set(LANGUAGE, item.language)

    def remove(self, field: Field, items: Iterable[Item]) -> None:
        """Each once. An array stays when it is empty."""
        for item in items:
            leaves = [x for y in self._holders(field) for x in _leaves(y) if _item(x) == item]
            if leaves and leaves[-1].tag == f"{RDF}li":
                detach(leaves[-1])
            elif self.items(field) == [item]:  # plain text
                self.drop(field)

    def drop(self, field: Field) -> None:
        for block in self._blocks():
            if field.tag in _names(block):
                block.attrib.pop(field.tag, "")
                for holder in block.findall(field.tag):
                    detach(holder)
                if not _names(block) and block is not self._ours:
                    detach(block)

    def _blocks(self) -> list[Element]:
        return list(self._rdf.iterchildren("*"))

    def _holders(self, field: Field) -> list[Element]:
        return [x for block in self._blocks() for x in block.iterchildren(field.tag)]

    def _new(self, field: Field) -> Element:
        return etree.SubElement(self._new_block() if self._ours is None else self._ours, field.tag)

    def _new_block(self) -> Element:
        about = next((x.get(f"{RDF}about", "") for x in self._blocks()), "")  # all must agree
        block = self._rdf.makeelement(f"{RDF}Description", {f"{RDF}about": about}, NAMESPACES)
        self._ours = append(self._rdf, block)
        return block

    def _array(self, field: Field) -> Element:
        arrays = [x for holder in self._holders(field) for x in holder.findall("*")]
        if not arrays:  # absent, or plain text where an array belongs
            plain = self.items(field)
            self.drop(field)
            arrays = [etree.SubElement(self._new(field), f"{RDF}{field.array}")]
            self.add(field, plain)
        if arrays[0].tag not in (f"{RDF}Bag", f"{RDF}Seq", f"{RDF}Alt"):
            raise Refusal(f"its {field.name} is not a list")
        return arrays[0]


def _names(block: Element) -> list[str]:
    names = [*map(str, block.attrib), *(x.tag for x in block.iterchildren("*"))]
    return [name for name in names if name not in (f"{RDF}about", "about", LANGUAGE)]


def _leaves(holder: Element) -> list[Element]:
    arrays = list(holder.iterchildren("*"))
    return [x for array in arrays for x in array.iterchildren(f"{RDF}li")] if arrays else [holder]


def _item(leaf: Element) -> Item:
    text = leaf.get(f"{RDF}value") or leaf.text
    if len(leaf):  # qualifiers or comments, which are rare and slow to look through
        inner = leaf.get(f"{RDF}value") or leaf.findtext(f".//{RDF}value")
        text = inner or str(leaf.xpath("string()"))
    return Item(text or "", leaf.get(LANGUAGE, "x-default"))
