"""Teach a word from photos."""

from itertools import islice

from sightword.encoder.vision import ImageEncoder
from sightword.errors import DataError
from sightword.inputs.images import Source, read_picture
from sightword.inputs.many import Sources, each_picture, path_of, pictures_in
from sightword.results import Result
from sightword.words.taught import MOST_PHOTOS, add_photos, check_count, checked_name


def teach(name: str, images: Sources, encoder: ImageEncoder) -> list[Result]:
    name, found = checked_name(name), list(islice(pictures_in(images), MOST_PHOTOS + 1))
    check_count(len(found))
    photos = []

    def look(image: Source, threads: int) -> Result:
        picture = read_picture(image)
        photos.append((picture.pixels, encoder(picture.pixels, threads)[0]))
        return Result(path_of(image), picture.width, picture.height)

    results = list(each_picture(found, look))
    if not photos:
        cause = f"{results[0].path or 'the first'}: {results[0].error}" if results else "none given"
        raise DataError(f"there is no readable photo to teach {name!r} from ({cause})")
    add_photos(name, sorted(photos, key=lambda photo: photo[0].tobytes()), encoder)
    return results
