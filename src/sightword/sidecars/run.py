"""Write and undo. Both are lazy: a file is changed when its report is asked for."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from mmap import ACCESS_READ, mmap
from pathlib import Path

from sightword.errors import SightwordError
from sightword.inputs.many import Sources
from sightword.results import Result
from sightword.sidecars import merge, plan, text
from sightword.sidecars.disk import LARGEST_JPEG, Disk, read
from sightword.sidecars.embedded import check_visible, embedded
from sightword.sidecars.fields import FAMILY, Refusal
from sightword.sidecars.jpeg import Jpeg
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
        return merge.merged(packet, result, [x for y in job.about for x in embedded(y)], immich)

    path = Path(job.file)
    try:
        if job.kind == "txt":
            if not (swapped := text.set_text(disk, path, text.text_of(result) if result else None)):
                return Change(job.photo, job.file, "kept")
            old, new = swapped
            return _change(job, old, new, lambda: (new or b"").decode().strip())
        with disk.turn(path):
            if job.kind == "xmp":
                old = read(path)
                new = packet = edit(old)
            elif result or _bears_our_name(path):
                old = read(path, LARGEST_JPEG) or b""
                file = Jpeg(old)
                if result:
                    file.check_editable()
                    check_visible(file)
                packet = edit(file.packet)
                new = old if packet == file.packet else file.with_packet(packet)
            else:
                old = new = packet = None
            disk.swap(path, old, new)
        return _change(job, old, new, lambda: merge.summary(packet))
    except (SightwordError, OSError) as error:
        return failure(job.photo, job.file, error)


def _bears_our_name(path: Path) -> bool:
    """From the header alone, so that undo is quick and silent on photos we never wrote to."""
    try:
        with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
            return FAMILY.encode() in (Jpeg(data).packet or b"")
    except (Refusal, ValueError):  # no JPEG, or empty
        return False


def _change(job: Job, old: bytes | None, new: bytes | None, words: Callable[[], str]) -> Change:
    if old == new:
        return Change(job.photo, job.file, "unchanged")
    action: Action = "created" if old is None else "removed" if new is None else "updated"
    return Change(job.photo, job.file, action, words())
