"""Materials, after glTF's metallic-roughness model."""

from functools import cached_property
from typing import Literal, get_args

from stepframe.engine import checks
from stepframe.engine.assets.shader import (
    Shader,
    Uniforms,
    UniformsLike,
    checked_uniforms,
    textures_of,
)
from stepframe.engine.assets.texture import Image, Texture
from stepframe.engine.maths.color import ColorLike, Rgba, linear_rgba
from stepframe.engine.value import Value

AlphaMode = Literal["opaque", "mask", "blend", "add"]
Billboard = Literal["facing", "upright", "screen"]
BILLBOARDS: tuple[str, ...] = get_args(Billboard)


class Material(Value):
    """How a surface looks. Immutable; equal materials batch together.

    Each texture multiplies the value that it is named after, and `texture` multiplies `color`.
    Metallic is read from blue, roughness from green and occlusion from red. An `unlit` material
    shows its colour exactly: lights, exposure and tone mapping leave it alone, and so does fog
    unless `fog` is True. The alpha mode "add" adds colour times alpha to what is behind.

    A `billboard` turns its mesh's +Z to the camera: wholly if "facing", about Y alone if "upright",
    and if "screen", with its rotation taken in the camera's space. `shader` may change each
    vertex and each point of the surface, and `uniforms` holds a value for each that it declares.
    """

    color: Rgba
    metallic: float
    roughness: float
    unlit: bool
    alpha_mode: AlphaMode
    alpha_cutoff: float
    double_sided: bool
    emissive: tuple[float, float, float]
    emissive_strength: float
    texture: Texture | None
    metallic_roughness_texture: Texture | None
    normal_texture: Texture | None
    normal_scale: float
    occlusion_texture: Texture | None
    occlusion_strength: float
    emissive_texture: Texture | None
    fog: bool | None
    billboard: Billboard | None
    shader: Shader | None
    uniforms: Uniforms

    def __init__(
        self,
        color: ColorLike = "white",
        *,
        metallic: float = 0,
        roughness: float = 0.5,
        unlit: bool = False,
        alpha_mode: AlphaMode = "opaque",
        alpha_cutoff: float = 0.5,
        double_sided: bool = False,
        emissive: ColorLike = "black",
        emissive_strength: float = 1,
        texture: Texture | None = None,
        metallic_roughness_texture: Texture | None = None,
        normal_texture: Texture | None = None,
        normal_scale: float = 1,
        occlusion_texture: Texture | None = None,
        occlusion_strength: float = 1,
        emissive_texture: Texture | None = None,
        fog: bool | None = None,
        billboard: Billboard | None = None,
        shader: Shader | None = None,
        uniforms: UniformsLike = (),
    ) -> None:
        textures = {
            "texture": texture,
            "metallic_roughness_texture": metallic_roughness_texture,
            "normal_texture": normal_texture,
            "occlusion_texture": occlusion_texture,
            "emissive_texture": emissive_texture,
        }
        for name, given in textures.items():
            if given is not None:
                checks.instance(given, Texture, f"Material.{name}")
        if billboard is not None:
            checks.choice(billboard, "Material.billboard", BILLBOARDS)
        self._freeze(
            color=linear_rgba(color, "Material.color", most=1),
            metallic=checks.number(metallic, "Material.metallic", 0, 1),
            roughness=checks.number(roughness, "Material.roughness", 0, 1),
            unlit=checks.flag(unlit, "Material.unlit"),
            alpha_mode=checks.choice(alpha_mode, "Material.alpha_mode", get_args(AlphaMode)),
            alpha_cutoff=checks.number(alpha_cutoff, "Material.alpha_cutoff", 0),
            double_sided=checks.flag(double_sided, "Material.double_sided"),
            emissive=linear_rgba(emissive, "Material.emissive")[:3],
            emissive_strength=checks.number(emissive_strength, "Material.emissive_strength", 0),
            normal_scale=checks.number(normal_scale, "Material.normal_scale"),
            occlusion_strength=checks.number(
                occlusion_strength, "Material.occlusion_strength", 0, 1
            ),
            **textures,
            fog=None if fog is None else checks.flag(fog, "Material.fog"),
            billboard=billboard,
            shader=shader,
            uniforms=checked_uniforms(shader, uniforms, "Material", "vertex", "fragment"),
        )

    @cached_property
    def _blended(self) -> bool:
        return self.alpha_mode in ("blend", "add")

    @cached_property
    def _shows_far_walls(self) -> bool:
        """Whether back faces show through front ones, so that their order matters."""
        return self.alpha_mode == "blend" and self.double_sided

    @cached_property
    def _shapes_shadow(self) -> bool:
        """Whether its shadow may differ from its mesh's."""
        return self.alpha_mode == "mask" or bool(self.shader or self.billboard)

    @cached_property
    def _images(self) -> frozenset[Image]:
        return frozenset(t.image for t in textures_of((*self._fields.items(), *self.uniforms)))
