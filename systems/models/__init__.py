"""Loading models, turning them into entities, and keeping those true to a new export."""

from stepframe.components.fitted_collider import FittedCollider
from stepframe.components.model_instance import ModelInstance
from stepframe.engine.assets.extras import Extras, ExtrasList
from stepframe.engine.assets.model import Model, Node, NodeCamera, NodeLight, NodeSkin, Primitive
from stepframe.engine.features.feature import Feature
from stepframe.systems.loading.preloading import Preload, PreloadStatus
from stepframe.systems.models.refitting import refit_models

models = Feature(
    "models",
    after_load=refit_models,
    types=[
        *(Model, ModelInstance, Node, NodeCamera, NodeLight, NodeSkin, Primitive),
        *(Extras, ExtrasList, FittedCollider),
        *(PreloadStatus, Preload),
    ],
)
