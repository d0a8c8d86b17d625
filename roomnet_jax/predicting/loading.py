"""Opens any kind of saved model as a predictor. A kind's code is imported only when one is opened."""

import dataclasses
from pathlib import Path

import jax

from roomnet_jax import __version__, compilation
from roomnet_jax.errors import RoomNetError
from roomnet_jax.fitting.edges.model import EdgeModel
from roomnet_jax.formats.layout_json import ModelInfo
from roomnet_jax.io import files, model_files
from roomnet_jax.models.scene.model import SceneModel
from roomnet_jax.predicting.confidence import ConfidenceModel
from roomnet_jax.predicting.predictor import Predictor


def load(location: Path | None = None, encoder: Path | None = None, accelerator: bool = False) -> Predictor:
    """The arguments are those of `roomnet_jax.load`."""
    path = model_files.file_of(location or model_files.SHIPPED)
    if model_files.kind_of(path) in (model_files.CONFIDENCE, model_files.ROOMNET_CONFIDENCE):
        path = model_files.file_of(path.parent)  # A calibration stands for the model beside it.
    digest = files.digest(path)
    info = ModelInfo(__version__, location.resolve().name if location else "shipped", digest[:12])
    device = jax.local_devices()[0] if accelerator else compilation.cpu()
    with jax.default_device(device):
        shipped = SceneModel.load()
        calibration = ConfidenceModel.load(model_files.SHIPPED / model_files.CALIBRATION_NAME)
        predictor = Predictor(shipped, shipped, EdgeModel.shipped(), calibration, info, device)
        if path == model_files.SHIPPED / model_files.FILE_NAME:
            return predictor
        return _calibrated(_with_model(predictor, path, encoder), path, digest, calibration)


def _with_model(predictor: Predictor, path: Path, encoder: Path | None) -> Predictor:
    """The model takes the place of whichever shipped part does its job."""
    match model_files.kind_of(path):
        case model_files.SCENE:
            return dataclasses.replace(predictor, model=SceneModel.load(path))
        case model_files.EDGES:
            return dataclasses.replace(predictor, edges=EdgeModel.load(path))
        case model_files.REFINER:
            return dataclasses.replace(predictor, refiner=path)
        case model_files.SEGMENTATION:
            raise RoomNetError(f"{path} finds no room. Start a RoomNet from it, with --config.start_from.")
        case model_files.ROOMNET:
            from roomnet_jax.models.frozen.model import FrozenModel, is_frozen_variant
            from roomnet_jax.models.roomnet.model import RoomNetModel

            model = FrozenModel.load(path, encoder) if is_frozen_variant(path) else RoomNetModel.load(path)
            return dataclasses.replace(predictor, model=model)
        case model_files.NORMALS:
            from roomnet_jax.models.normals.pipeline import Pipeline

            pipeline = Pipeline.load(path)
            return dataclasses.replace(predictor, map_model=lambda photo, _, maps: maps.with_normals(pipeline(photo)))
        case model_files.FUSION_HEAD:
            from roomnet_jax.models.stored.fusion_head import FusionHead

            return dataclasses.replace(predictor, map_model=FusionHead(path, encoder))
        case _:
            from roomnet_jax.models.stored.furniture_finder import FurnitureFinder

            return dataclasses.replace(predictor, map_model=FurnitureFinder(path, encoder))


def _calibrated(predictor: Predictor, path: Path, digest: str, shipped: ConfidenceModel) -> Predictor:
    """With the calibration beside a model, if there is one and it was made for these very weights."""
    beside = path.with_name(model_files.CALIBRATION_NAME)
    if not beside.exists():
        return predictor
    if model_files.kind_of(beside) == model_files.ROOMNET_CONFIDENCE:
        from roomnet_jax.models.stored import calibration

        if stored := calibration.load(beside, path, predictor.model):
            return dataclasses.replace(predictor, model=stored, assess=stored.assess)
    elif (own := ConfidenceModel.load(beside)).model_digest == digest:
        if own.shipped_digest != shipped.model_digest:  # Its model of pictures read other shipped weights.
            own = dataclasses.replace(shipped, good=own.good)
        return dataclasses.replace(predictor, assess=own)
    return predictor
