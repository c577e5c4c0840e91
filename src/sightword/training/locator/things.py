"""Which labels name something that a box can hold, and not a place, a material or an activity."""

from collections.abc import Container

from sightword.tags.media import NAMED
from sightword.training.vocabulary.senses import is_a, visible_sense
from sightword.training.wordlists import word_list
from sightword.vocabulary.entries import Entry

BOUNDED = {f"noun.{x}" for x in ("animal", "artifact", "body", "food", "plant")}
PLACES = {
    *("area.n.05", "room.n.01", "way.n.06", "facility.n.01", "establishment.n.04"),
    *("workplace.n.01", "restaurant.n.01", "photograph.n.01", "stadium.n.01"),
}


def is_thing(entry: Entry, boxed: Container[str]) -> bool:
    """`boxed` are labels that people have drawn boxes for."""
    if entry.label in NAMED or entry.label in word_list("scenes"):
        return False
    listed = entry.label in boxed or entry.label in word_list("objects")
    if listed or entry.kind != "thing" or not (sense := visible_sense(entry.label)):
        return True
    bounded = sense.lexname() in BOUNDED or is_a(sense, "natural_object.n.01")
    return bounded and not is_a(sense, *PLACES)
