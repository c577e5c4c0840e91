"""The routes. No field is ever taken for a path or a URL."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Form, Request, Response, Security, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

import sightword
from sightword.errors import DataError, ImageError, MentionError, SightwordError
from sightword.inputs.images import Member
from sightword.outputs.picture import data_url
from sightword.outputs.stamps import version
from sightword.pipeline import Model
from sightword.runtime.parallel import cores
from sightword.service import schemas
from sightword.service.admission import Admission
from sightword.service.guard import Guard, problem
from sightword.words.lists import folded, tidy

PAGE = Path(__file__).parent / "page"
FILES = {"/": "index.html", "/page.js": "page.js", "/card.js": "card.js", "/page.css": "page.css"}
TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": schemas.Problem, "description": meaning}
    for status, meaning in {
        400: "The form does not parse.",
        401: "The token is missing or wrong.",
        403: "Another site's page, or a Host that is not this machine.",
        404: "No such word.",
        408: "The upload stalled.",
        413: "The upload is too large.",
        422: "Not a readable image, or a wrong option.",
        503: "The queue is full. Retry-After says when to try again.",
    }.items()
}
UPLOAD = Form(media_type="multipart/form-data")


def create_app(model: Model, token: str | None = None) -> ASGIApp:
    """Without a token it answers only requests that are addressed to this machine."""
    # FastAPI's own pages for the API load their scripts from elsewhere.
    app = FastAPI(title="Sightword", version=version(), docs_url=None, redoc_url=None)
    bearer = [Security(HTTPBearer(auto_error=False))] if token else []  # `Guard` checks it
    api, admission = APIRouter(responses=PROBLEMS, dependencies=bearer), Admission(app)
    workers = ThreadPoolExecutor(model.workers)

    async def in_turn(job: Callable[[], Any]) -> JSONResponse:
        return JSONResponse(await asyncio.wrap_future(workers.submit(job)))

    @api.post("/describe", response_model=schemas.Result)
    async def describe(form: Annotated[schemas.Describing, UPLOAD]) -> Response:
        """Tags, a caption and boxes for one picture, as a line of `--format jsonl` has them."""

        def job() -> dict[str, Any]:
            options, threads = form.options(), cores() if admission.inside == 1 else 1
            sight = model.see(_member(form.image), threads)
            record = model.describe(sight, **options).to_dict()
            return record | ({"preview": data_url(sight.picture.upright)} if form.preview else {})

        return await in_turn(job)

    @api.post("/words", response_model=list[schemas.Result])
    async def teach(form: Annotated[schemas.Teaching, UPLOAD]) -> Response:
        """Teach a word from a few photos. Each gets a result, with an `error` if left out."""
        photos = map(_member, form.images)
        return await in_turn(lambda: [x.to_dict() for x in model.teach(form.name, photos)])

    @api.get("/words")
    def words() -> list[schemas.Word]:
        """The taught words."""
        return [schemas.Word(name=x, photos=count) for x, count in sightword.taught().items()]

    @api.delete("/words", status_code=204)
    def forget(name: str) -> None:
        """Forget a taught word."""
        if folded(tidy(name)) not in map(folded, sightword.taught()):
            raise HTTPException(404, f"{name!r} has not been taught")
        sightword.forget(name)

    @app.get("/health")
    async def health() -> schemas.Health:
        """Needs no token, and does not wait in the queue."""
        return schemas.Health(status="ok", version=version())

    async def page(request: Request) -> Response:
        file = PAGE / FILES[request.url.path]
        return FileResponse(file, media_type=TYPES[file.suffix])

    app.include_router(api)
    for path in FILES:
        app.add_route(path, page)
    for kind in (HTTPException, RequestValidationError, SightwordError, ValueError):
        app.add_exception_handler(kind, _explained)
    return Guard(admission, token, public={*FILES, "/health", "/openapi.json"})


def _member(upload: UploadFile) -> Member:
    return Member(upload.filename or "", upload.file.read())


async def _explained(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, x['loc'][1:]))}: {x['msg']}" for x in error.errors()[:5])
        return problem(422, "; ".join(faults))
    # Any other error of ours is about this machine's files, such as a full disk.
    theirs = isinstance(error, ImageError | MentionError | ValueError) or (
        isinstance(error, DataError) and not error.__cause__
    )
    return problem(422 if theirs else 500, str(error))
