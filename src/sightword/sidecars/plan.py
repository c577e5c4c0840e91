"""Settle from names alone, before anything is described or written, which files a run changes."""

import os
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from sightword.inputs.files import Unreadable, find, is_shard
from sightword.inputs.many import Sources, several
from sightword.inputs.names import is_picture
from sightword.sidecars.fields import Refusal
from sightword.sidecars.folder import Folder, is_raw
from sightword.sidecars.places import Kind, Place, every_place, places
from sightword.sidecars.targets import Change, Target, failure


@dataclass
class Job:
    photo: str  # the one to describe
    kind: Kind
    file: str
    about: list[str]


def for_writing(images: Sources, to: Target, embed: bool) -> tuple[list[Job], list[Change]]:
    """What to do, and what cannot be done."""
    jobs, refused = _plan(images, lambda folder, name: places(folder, name, to, embed))
    if to == "lightroom":  # which shows a RAW and its JPEG as one photo, with the RAW's sidecar
        covered = {os.path.realpath(x): job for job in jobs if job.kind == "xmp" for x in job.about}
        for path in [*(x.path for x in refused), *(x.photo for x in jobs if x.kind == "jpeg")]:
            if job := covered.get(os.path.realpath(path)):
                job.photo = path
        refused = [x for x in refused if os.path.realpath(x.path) not in covered]
    return jobs, refused


def for_undoing(images: Sources) -> tuple[list[Job], list[Change]]:
    return _plan(images, every_place)


def _plan(
    images: Sources, wanted: Callable[[Folder, str], Iterable[Place]]
) -> tuple[list[Job], list[Change]]:
    jobs, refused, folder_at = dict[Hashable, Job](), list[Change](), cache(Folder)
    clashes = dict[Hashable, Change]()
    for image in find(several(images)):
        if not isinstance(image, str | os.PathLike):
            cause = image.cause if isinstance(image, Unreadable) else "not a file on disk"
            refused.append(failure(str(getattr(image, "path", "a picture")), None, cause))
            continue
        where, name = os.path.split(path := os.fspath(image))
        try:
            _check_picture(path)
            found = list(wanted(folder_at(where), name))
        except (Refusal, OSError) as error:
            refused.append(failure(path, None, error))
            continue
        for place in found:
            file, *about = (os.path.join(where, x) for x in (place.name, *place.about))
            job = jobs.setdefault(key := _identity(file), Job(path, place.kind, file, about))
            if job.about != about and set(map(_identity, job.about)) != set(map(_identity, about)):
                cause = f"{job.file} and {file} are one file, through a link"
                refused.append(failure(path, None, cause))
                clashes[key] = failure(job.photo, None, cause)
            elif is_raw(job.photo):  # a JPEG is quicker, and needs no extra
                job.photo = path
    return [job for key, job in jobs.items() if key not in clashes], [*refused, *clashes.values()]


def _check_picture(path: str) -> None:
    os.stat(path)
    if is_shard(path):
        raise Refusal("a shard's pictures have no place for sidecars: use describe -o")
    if not is_picture(path):
        raise Refusal("not a file with a picture's extension")


def _identity(path: str) -> Hashable:
    with suppress(OSError):
        if (status := os.stat(path)).st_nlink > 1:
            return status.st_dev, status.st_ino
    return os.path.realpath(path)
