"""`roomnet serve`: the page and its HTTP calls. Only someone who has the printed address can reach either.

Photos and results are held in memory, and never written to the disk.
"""

import asyncio
import contextlib
import errno
import functools
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from roomnet_jax.errors import RoomNetError
from roomnet_jax.io import photos
from roomnet_jax.page import surveys, views
from roomnet_jax.page.options import Options, check_names
from roomnet_jax.page.store import Store
from roomnet_jax.predicting.predictor import Predictor
from roomnet_jax.surveying import findings
from roomnet_jax.surveying.scale import Known
from roomnet_jax.surveying.surveyor import Surveyor

HOST = "127.0.0.1"
MAX_UPLOAD_MB = 100
_LONGEST_ADDRESS = 2**20  # bytes; it holds every edit and its strokes
_PORTS = range(7860, 7960)
_STATIC = {path.name: path for path in (*(Path(__file__).parent / "static").iterdir(), photos.EXAMPLE)}
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".json": "application/json",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
    ".glb": "model/gltf-binary",
    ".dxf": "image/vnd.dxf",
    ".csv": "text/csv",
    ".zip": "application/zip",
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self' blob: data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def make_app(predictor: Predictor, token: str, store: Store | None = None) -> Starlette:
    kept, one_at_a_time = store or Store(), asyncio.Lock()

    async def static(request: Request) -> Response:
        if not (path := _STATIC.get(request.path_params.get("name", "index.html"))):
            raise HTTPException(404, "There is no such file.")
        return Response(path.read_bytes(), media_type=_TYPES[path.suffix])

    async def predict(request: Request) -> Response:
        options = Options.parse(request.query_params)
        content = await _body(request)
        async with one_at_a_time:
            result = await run_in_threadpool(
                views.predict, predictor, content, options, request.query_params.get("name")
            )
        cached = await run_in_threadpool(views.CachedResult, result)
        key = kept.add(cached, cached.most_bytes)
        return JSONResponse({"id": key} | await run_in_threadpool(result.to_dict), 201)

    async def add_picture(request: Request) -> Response:
        pixels = await run_in_threadpool(views.read_asset, await _body(request))
        return JSONResponse({"id": kept.add(pixels, pixels.nbytes)}, 201)

    async def file(request: Request) -> Response:
        cached, name = kept.get(request.path_params["key"], views.CachedResult), request.path_params["name"]
        options = Options.parse(request.query_params)
        return _file(name, await run_in_threadpool(cached.file, name, options, kept))

    async def add_shot(request: Request) -> Response:
        look = functools.partial(Surveyor(predictor).look_at, fov=Options.parse(request.query_params).given.fov)
        content = await _body(request)
        async with one_at_a_time:
            picture = await run_in_threadpool(findings.or_left_out, look, content, request.query_params.get("name"))
        return JSONResponse({"id": kept.add(picture, surveys.bytes_of(picture))}, 201)

    async def survey(request: Request) -> Response:
        check_names(request.query_params, ("shots",))
        if not (keys := list(dict.fromkeys(filter(None, request.query_params.get("shots", "").split(","))))):
            raise RoomNetError("Give shots=ID,ID,... from POST shots.")
        pictures = [kept.get(key, findings.Picture) for key in keys]
        for key in keys:
            kept.remove(key)
        async with one_at_a_time:
            found = await run_in_threadpool(Surveyor(predictor).survey, pictures, Known())
        key = kept.add(surveys.CachedSurvey(found), sum(map(surveys.bytes_of, pictures)))
        return JSONResponse({"id": key} | found.to_dict(), 201)

    async def survey_file(request: Request) -> Response:
        cached, name = kept.get(request.path_params["key"], surveys.CachedSurvey), request.path_params["name"]
        return _file(name, await run_in_threadpool(cached.file, name, request.query_params))

    async def forget(request: Request) -> Response:
        kept.remove(request.path_params["key"])
        return Response(status_code=204)

    def guarded(answer: Callable[[Request], Awaitable[Response]]) -> Callable[[Request], Awaitable[Response]]:
        async def respond(request: Request) -> Response:
            try:
                if not secrets.compare_digest(request.path_params["token"].encode(), token.encode()):
                    raise HTTPException(403, "Open the whole address that `roomnet serve` printed.")
                response = await answer(request)
            except HTTPException as error:
                response = JSONResponse({"error": error.detail}, error.status_code)
            except ClientDisconnect:
                response = JSONResponse({"error": "The upload was cut short."}, 400)
            except RoomNetError as error:
                response = JSONResponse({"error": str(error)}, 422)
            response.headers.update(_HEADERS)
            return response

        return respond

    async def refuse(request: Request) -> Response:
        return Response("Open the whole address that `roomnet serve` printed.", 403, media_type="text/plain")

    @contextlib.asynccontextmanager
    async def expiring(_: Any) -> AsyncIterator[None]:
        sweeper = asyncio.create_task(kept.sweep_for_ever())
        yield
        sweeper.cancel()

    routes = [
        Route("/", refuse),
        Route("/{token}/", guarded(static)),
        Route("/{token}/results", guarded(predict), methods=["POST"]),
        Route("/{token}/pictures", guarded(add_picture), methods=["POST"]),
        Route("/{token}/results/{key}", guarded(forget), methods=["DELETE"]),
        Route("/{token}/results/{key}/{name}", guarded(file)),
        Route("/{token}/shots", guarded(add_shot), methods=["POST"]),
        Route("/{token}/surveys", guarded(survey), methods=["POST"]),
        Route("/{token}/surveys/{key}", guarded(forget), methods=["DELETE"]),
        Route("/{token}/surveys/{key}/{name}", guarded(survey_file)),
        Route("/{token}/{name}", guarded(static)),
    ]
    # Another site could otherwise point its own name at this address, and read the page.
    middleware = [Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])]
    return Starlette(routes=routes, middleware=middleware, lifespan=expiring)


def _file(name: str, content: bytes | None) -> Response:
    if content is None:
        raise HTTPException(404, f"This result has no {name}.")
    return Response(content, media_type=_TYPES[Path(name).suffix])


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"The file is larger than the limit of {MAX_UPLOAD_MB} MB.")
    if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_MB * 2**20:
        raise too_large
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "Send the file itself as the body, as curl's --data-binary does.")
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > MAX_UPLOAD_MB * 2**20:
            raise too_large
    return bytes(content)


def listen(port: int | None) -> socket.socket:
    for each in _PORTS if port is None else [port]:
        try:
            return socket.create_server((HOST, each))
        except (OSError, OverflowError) as error:
            cause = "in use" if getattr(error, "errno", None) == errno.EADDRINUSE else "not one that this user can open"
    raise RoomNetError(f"Port {each} is {cause}. Choose another with --port.")


def serve(predictor: Predictor, listener: socket.socket) -> None:
    """Runs until it is interrupted."""
    token = secrets.token_urlsafe(16)
    config = uvicorn.Config(
        make_app(predictor, token),
        log_level="warning",
        h11_max_incomplete_event_size=_LONGEST_ADDRESS,
        http="h11",
        timeout_graceful_shutdown=2,
    )
    print(f"Open http://{HOST}:{listener.getsockname()[1]}/{token}/ in a browser. Ctrl-C stops it.", flush=True)
    uvicorn.Server(config).run([listener])
