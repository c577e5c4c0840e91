"""Write and undo. Both are lazy: a file is changed when its report is asked for."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from sightword.errors import SightwordError
from sightword.inputs.many import Sources
from sightword.results import Result
from sightword.sidecars import merge, plan, seal, text
from sightword.sidecars.disk import LARGEST_JPEG, Disk, read
from sightword.sidecars.embedded import check_visible, embedded
from sightword.sidecars.fields import FAMILY, Refusal, Values
from sightword.sidecars.jpeg import Jpeg, header
from sightword.sidecars.plan import Job
from sightword.sidecars.targets import Action, Change, Target, check_target, failure


def write(
    images: Sources,
    to: Target,
    describe: Callable[[list[str]], Iterable[Result]],
    *,
    embed: bool = False,
    dry_run: bool = False,
) -> Iterator[Change]:
    """A report for each file. Pictures that their names rule out come first, before `describe`
    is called, once, with the rest.
    """
    check_target(to, embed)
    jobs, refused = plan.for_writing(images, to, embed)
    yield from refused
    disk, waiting = Disk(dry_run), defaultdict[str | None, list[Job]](list)
    for job in jobs:
        waiting[job.photo].append(job)
    for result in describe([str(photo) for photo in waiting]) if jobs else ():
        for job in waiting.pop(result.path):
            if result.error:
                yield failure(job.photo, None, result.error)
            else:
                yield _attempt(disk, job, result, to == "immich")


def undo(images: Sources, *, dry_run: bool = False) -> Iterator[Change]:
    """A report for each file that had something of ours, or that cannot be read."""
    jobs, refused = plan.for_undoing(images)
    yield from refused
    disk = Disk(dry_run)
    changes = (_attempt(disk, job, None) for job in jobs)
    yield from (change for change in changes if change.action not in ("unchanged", "kept"))


def _attempt(disk: Disk, job: Job, result: Result | None, immich: bool = False) -> Change:
    """Without a result, take ours out."""

    def edit(packet: bytes | None) -> bytes | None:
        if result is None:
            return merge.undone(packet)
        return merge.merged(packet, result, _embedded(job), immich)

    path = Path(job.file)
    try:
        if job.kind == "txt":
            if not (swapped := text.set_text(disk, path, text.text_of(result) if result else None)):
                return Change(job.photo, job.file, "kept")
            old, new = swapped
            return _change(job, old, new, lambda: (new or b"").decode().strip())
        disk.recover(path)
        if _is_done(job, path, result, immich):
            return Change(job.photo, job.file, "unchanged")
        with disk.turn(path):
            if job.kind == "xmp":
                old = read(path)
                new = packet = edit(old)
            else:
                old = read(path, LARGEST_JPEG) or b""
                file = Jpeg(old)
                if result:
                    file.check_editable()
                    check_visible(file)
                packet = edit(file.packet)
                new = old if packet == file.packet else file.with_packet(packet)
            disk.swap(path, old, new)
        return _change(job, old, new, lambda: merge.summary(packet))
    except (SightwordError, OSError) as error:
        return failure(job.photo, job.file, error)


def _is_done(job: Job, path: Path, result: Result | None, immich: bool) -> bool:
    """Most files need nothing. Telling that takes no turn, and of a JPEG only its header."""
    try:
        file = header(path) if job.kind == "jpeg" else None
        if result is None:  # and undo is silent on JPEGs that we never wrote to
            return file is not None and FAMILY.encode() not in (file.packet or b"")
        if file:
            check_visible(file)
        packet = file.packet if file else read(path)
        return packet is not None and seal.holds(packet, result, _embedded(job), immich)
    except (Refusal, ValueError):  # the edit gives the cause, if it matters
        return result is None


def _embedded(job: Job) -> list[Values]:
    return [values for picture in job.about for values in embedded(picture)]


def _change(job: Job, old: bytes | None, new: bytes | None, words: Callable[[], str]) -> Change:
    if old == new:
        return Change(job.photo, job.file, "unchanged")
    action: Action = "created" if old is None else "removed" if new is None else "updated"
    return Change(job.photo, job.file, action, words())
