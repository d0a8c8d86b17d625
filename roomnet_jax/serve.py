"""`roomnet serve`: a page to try photos on, for this machine alone."""

import dataclasses
import os
import shutil
import signal
import tempfile
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats import photos, result_folders, summary
from roomnet_jax.formats.reasons import describe
from roomnet_jax.formats.result import Result
from roomnet_jax.geometry.known import CAMERA_HEIGHT
from roomnet_jax.inference.predictor import Predictor

HOST = "127.0.0.1"
MAX_UPLOAD_MB = 100
_SHOWN_SIZE = 1600
_KEPT_FOR = 3600  # seconds


def page(predictor: Predictor, scratch: Path) -> gr.Blocks:
    def predict(upload: str | None) -> Result | str:
        """The result, or what to say in its place."""
        if not upload:
            return ""
        try:
            result = predictor(upload, "box")
        except RoomNetError as error:
            return "This file cannot be used: " + str(error).removeprefix(f"{upload}: ")
        return dataclasses.replace(result, image=dataclasses.replace(result.image, path=Path(upload).name))

    def show(result: Result | str, camera_height: float | None) -> tuple[Any, ...]:
        if isinstance(result, str):
            return result, None, None, None, None
        try:
            result = result.rescaled(camera_height=camera_height)
        except RoomNetError as error:
            return str(error), gr.skip(), gr.skip(), None, None
        # Gradio copies what it serves, so one folder does for every request.
        shutil.rmtree(folder := scratch / "result", ignore_errors=True)
        folder.mkdir()
        result_folders.write_files(result, folder)
        text = "\n".join([describe(summary.row_of(result)), *result.reasons])
        pictures = result.overlay(), result.picture() if result.maps else None
        shown = (None if each is None else photos.shrink(each, _SHOWN_SIZE) for each in pictures)
        return text, *shown, str(folder / "room.glb"), sorted(map(str, folder.iterdir()))

    with gr.Blocks(title="roomnet", analytics_enabled=False, delete_cache=(_KEPT_FOR, _KEPT_FOR)) as blocks:
        gr.Markdown("# A room from one photo\nThe photo stays on this computer.")
        result = gr.State("", time_to_live=_KEPT_FOR)
        with gr.Row(equal_height=True):
            # An image component would re-encode the photo, and could not show HEIC.
            upload = gr.File(label=f"Photo, up to {MAX_UPLOAD_MB} MB", height=150)
            height = gr.Number(CAMERA_HEIGHT, label="Camera height in metres", step=0.05)
            text = gr.Textbox(label="Result", lines=4, interactive=False, scale=2)
        with gr.Row():
            overlay, normals = (
                gr.Image(label=name, interactive=False, format="jpeg", buttons=["fullscreen"])
                for name in ("Layout", "Normals")
            )
        with gr.Row():
            room = gr.Model3D(
                label="3D room: drag to turn it", interactive=False, height=480, scale=3, camera_position=(90, 70, None)
            )
            files = gr.File(label="Files", file_count="multiple", interactive=False)

        outputs = [text, overlay, normals, room, files]
        in_turn: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": 1, "api_visibility": "private"}
        found = upload.change(predict, upload, result, show_progress_on=outputs, trigger_mode="always_last", **in_turn)
        found.then(show, [result, height], outputs, **in_turn)
        height.change(show, [result, height], outputs, trigger_mode="always_last", show_progress="minimal", **in_turn)
    return blocks


def serve(predictor: Predictor, port: int | None) -> None:
    """Runs until it is interrupted, and then deletes the uploads and the results."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="roomnet-") as scratch:
        # Gradio's own variables could widen what it serves, or to whom.
        for name in [name for name in os.environ if name.startswith("GRADIO_")]:
            del os.environ[name]
        os.environ.update(GRADIO_TEMP_DIR=str(Path(scratch, "served")), GRADIO_ANALYTICS_ENABLED="False")
        blocks = page(predictor, Path(scratch))
        _, address, _ = blocks.launch(
            server_name=HOST,
            server_port=port,
            share=False,
            ssr_mode=False,
            run_history=False,
            max_file_size=f"{MAX_UPLOAD_MB}mb",
            footer_links=[],
            quiet=True,
            prevent_thread_lock=True,
            # Another site could otherwise point its own name at this address, and read the page.
            app_kwargs={"middleware": [Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])]},
        )
        print(f"Open {address} in a browser. Ctrl-C stops it.", flush=True)
        blocks.block_thread()
