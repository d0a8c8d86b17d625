"""Opens any kind of saved model as a predictor. A kind's code is imported only when one is opened."""

import dataclasses
import warnings
from pathlib import Path

import jax

from roomnet_jax import __version__, compilation, files, model_files
from roomnet_jax.edges.model import EdgeModel
from roomnet_jax.geometry.evidence import Model
from roomnet_jax.predicting import confidence
from roomnet_jax.predicting.confidence import Assessor, ConfidenceModel
from roomnet_jax.predicting.predictor import Amendment, Predictor
from roomnet_jax.results.result import ModelInfo
from roomnet_jax.scene.model import SceneModel


def load(location: Path | None = None, encoder: Path | None = None, accelerator: bool = False) -> Predictor:
    """The arguments are those of `roomnet_jax.load`."""
    path = model_files.file_of(location or model_files.SHIPPED)
    if model_files.kind_of(path) in (model_files.CONFIDENCE, model_files.ROOMNET_CONFIDENCE):
        path = model_files.file_of(path.parent)  # A calibration stands for the model beside it.
    kind = model_files.kind_of(path)
    if encoder and kind in (model_files.SCENE, model_files.NORMALS, model_files.EDGES):
        warnings.warn("This model needs no separate encoder, so --encoder is not used. Leave it out.", stacklevel=3)

    device = jax.local_devices()[0] if accelerator else compilation.cpu()
    with jax.default_device(device):
        shipped = SceneModel.load()
        model = _model(path, kind, encoder) if location else None
        amend = _amendment(path, kind, encoder)
    edges = EdgeModel.load(path) if kind == model_files.EDGES else EdgeModel.load()
    digest = files.digest(path)
    info = ModelInfo(__version__, location.resolve().name if location else "shipped", digest[:12])
    return Predictor(model or shipped, shipped, edges, _assessor(path, digest), info, device, amend)


def _model(path: Path, kind: str, encoder: Path | None) -> Model | None:
    match kind:
        case model_files.SCENE:
            return SceneModel.load(path)
        case model_files.ROOMNET:
            from roomnet_jax.roomnet.model import RoomNetModel

            return RoomNetModel.load(path, encoder)
    return None


def _amendment(path: Path, kind: str, encoder: Path | None) -> Amendment | None:
    match kind:
        case model_files.NORMALS:
            from roomnet_jax.normals.pipeline import Pipeline

            pipeline = Pipeline.load(path)
            return lambda photo, evidence: dataclasses.replace(evidence, finished=pipeline(photo))
        case model_files.FUSION_HEAD:
            from roomnet_jax.stored.fusion_head import FusionHead

            return FusionHead(path, encoder)
        case model_files.FURNITURE:
            from roomnet_jax.stored.furniture_finder import FurnitureFinder

            return FurnitureFinder(path, encoder)
    return None


def _assessor(path: Path, digest: str) -> Assessor:
    """The calibration beside a model, if it was made for these very weights, or else the shipped one."""
    shipped, own = (
        ConfidenceModel.load(model_files.SHIPPED / confidence.FILE_NAME),
        path.with_name(confidence.FILE_NAME),
    )
    if not own.exists():
        return shipped
    if model_files.kind_of(own) == model_files.ROOMNET_CONFIDENCE:
        from roomnet_jax.stored import calibration

        return calibration.load(own, path) or shipped
    return calibrated if (calibrated := ConfidenceModel.load(own)).model_digest == digest else shipped
