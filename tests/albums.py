"""Made-up photos and results for the tests of writing, and ExifTool as the outside reader."""

import json
import shutil
import subprocess

import pytest
from PIL import Image

from sightword import Result, Tag
from sightword.sidecars import run

CAPTION = "A cat on a sofa."


def saying(*labels, caption=CAPTION):
    tags = tuple(Tag(label, 0.9) for label in labels)
    return lambda paths: [Result(path, 8, 8, caption, tags) for path in paths]


def write(paths, to="digikam", describe=None, **options):
    return list(run.write(paths, to, describe or saying("cat", "sofa"), **options))


def undo(paths, **options):
    return list(run.undo(paths, **options))


def actions(changes):
    return [change.error or change.action for change in changes]


def photo(path, **options):
    """Anything that Pillow has no writer for is a TIFF inside, as most RAW files are."""
    path.parent.mkdir(exist_ok=True)
    kind = Image.registered_extensions().get(path.suffix.lower(), "TIFF")
    Image.radial_gradient("L").resize((16, 16)).convert("RGB").save(path, kind, **options)
    return path


def xmp(body="", attributes=""):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
 <rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
   xmlns:lr='http://ns.adobe.com/lightroom/1.0/' {attributes}>
  <dc:format>image/jpeg</dc:format>{body}
 </rdf:Description>
</rdf:RDF>
</x:xmpmeta>
"""


def files(folder):
    found = folder.rglob("*")
    return {str(x.relative_to(folder)): x.read_bytes() if x.is_file() else None for x in found}


def times(folder):
    return {x: (x.stat().st_mtime_ns, x.stat().st_ino) for x in [folder, *folder.rglob("*")]}


def exiftool(*arguments):
    if not shutil.which("exiftool"):
        pytest.skip("ExifTool is not installed")
    call = ["exiftool", "-q", *map(str, arguments)]
    return subprocess.run(call, capture_output=True, check=True).stdout


def edit(path, *arguments):
    exiftool("-overwrite_original", *arguments, path)


def tags(*paths, which=("-XMP:all",)):
    """What ExifTool reads from each, with every list as a list."""
    rows = json.loads(exiftool("-json", "-struct", "-Warning", "-Error", *which, *paths))
    faults = [row[key] for row in rows for key in ("Error", "Warning") if key in row]
    assert all("xmlns:MicrosoftPhoto" in x for x in faults), faults  # as in digiKam's own files
    ignored = ("SourceFile", "XMPToolkit", "Warning")
    rows = [{k: v for k, v in x.items() if k not in ignored} for x in rows]
    return rows if len(paths) > 1 else rows[0]
