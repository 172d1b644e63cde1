"""Materials, with their textures, samplers and images. Each is read once, when first used."""

import math
from typing import Any

from stepframe.engine.assets import images
from stepframe.engine.assets.gltf.buffers import Buffers
from stepframe.engine.assets.gltf.document import Document
from stepframe.engine.assets.gltf.entry import Entry, clamp
from stepframe.engine.assets.gltf.glossiness import Converter, Glossy
from stepframe.engine.assets.material import AlphaMode, Material
from stepframe.engine.assets.texture import Image, Texture

_ALPHA_MODES: dict[str, AlphaMode] = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
_WRAPS = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
# The filter within a mipmap, and the one between mipmaps.
_FILTERS = {
    9728: ("nearest", None),
    9729: ("linear", None),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
    9987: ("linear", "linear"),
}
_IMAGE_EXTENSIONS = "EXT_texture_webp", "EXT_texture_avif", "KHR_texture_basisu"
_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"
_VARIANT_BYTES = 64
_DEFAULT = Material(metallic=1, roughness=1)


class Materials:
    def __init__(self, document: Document, buffers: Buffers) -> None:
        self._document = document
        self._buffers = buffers
        self._files = images.ImageFiles(document.reading)
        self._materials: dict[Entry, Material] = {}
        self._images: dict[Entry, Image | None] = {}
        self._converter = Converter(document.reading)
        self._variants = _variant_names(document.root)

    def of(self, primitive: Entry) -> Material:
        if "material" not in primitive:
            return _DEFAULT
        entry = self._document.follow(primitive, "material", "materials")
        if entry not in self._materials:
            self._materials[entry] = self._material(entry)
        return self._materials[entry]

    def variants_of(self, primitive: Entry) -> tuple[tuple[str, Material], ...]:
        """Its material in each of the file's variants, in their order."""
        if not self._variants:
            return ()
        self._document.reading.spend(_VARIANT_BYTES * len(self._variants), primitive)
        link = primitive.extension("KHR_materials_variants")
        chosen: dict[int, Material] = {}
        for mapping in link.children("mappings") if link else ():
            if "material" not in mapping:
                raise mapping.wrong("material", "an index into materials")
            indices = mapping.indices("variants", self._variants, "the file's variants")
            chosen |= dict.fromkeys(indices, self.of(mapping))
        usual = self.of(primitive)
        return tuple((name, chosen.get(n, usual)) for n, name in enumerate(self._variants))

    def _material(self, entry: Entry) -> Material:
        glow = entry.extension("KHR_materials_emissive_strength")
        emissive = entry.numbers("emissiveFactor", (0, 0, 0))
        material = Material(
            **self._finish(entry),
            unlit=entry.extension("KHR_materials_unlit") is not None,
            alpha_mode=entry.choice("alphaMode", _ALPHA_MODES, "OPAQUE"),
            alpha_cutoff=max(entry.number("alphaCutoff", 0.5), 0),
            double_sided=entry.flag("doubleSided"),
            # Before there was an extension for strength, exporters wrote factors above 1.
            emissive=[clamp(part, 0, math.inf) for part in emissive],
            emissive_strength=max(glow.number("emissiveStrength", 1), 0) if glow else 1,
            normal_texture=self._texture(entry, "normalTexture", images.MISSING_NORMALS),
            normal_scale=entry.child("normalTexture").number("scale", 1),
            occlusion_texture=self._texture(entry, "occlusionTexture", images.MISSING_FACTOR),
            occlusion_strength=clamp(entry.child("occlusionTexture").number("strength", 1)),
            emissive_texture=self._texture(entry, "emissiveTexture", images.MISSING_EMISSION),
        )
        if entry.extension(_GLOSSINESS):
            material.__dict__["_is_converted"] = True  # A save in format 1 has its fallback.
        return material

    def _finish(self, entry: Entry) -> dict[str, Any]:
        """`Material`'s arguments for colour, metal and roughness."""
        glossy = entry.extension(_GLOSSINESS)
        if glossy and not entry.extension("KHR_materials_unlit"):
            return self._converter.convert(self._glossy(glossy), glossy)
        pbr = entry.child("pbrMetallicRoughness")
        return {
            "color": [clamp(part) for part in pbr.numbers("baseColorFactor", (1, 1, 1, 1))],
            "metallic": clamp(pbr.number("metallicFactor", 1)),
            "roughness": clamp(pbr.number("roughnessFactor", 1)),
            "texture": self._texture(pbr, "baseColorTexture", images.MISSING_COLOR),
            "metallic_roughness_texture": self._texture(
                pbr, "metallicRoughnessTexture", images.MISSING_FACTOR
            ),
        }

    def _glossy(self, entry: Entry) -> Glossy:
        specular = *entry.numbers("specularFactor", (1, 1, 1)), entry.number("glossinessFactor", 1)
        return Glossy(
            diffuse=tuple(map(clamp, entry.numbers("diffuseFactor", (1, 1, 1, 1)))),
            specular=tuple(map(clamp, specular)),
            diffuse_map=self._texture(entry, "diffuseTexture", images.MISSING_COLOR),
            specular_map=self._texture(entry, "specularGlossinessTexture", images.MISSING_SPECULAR),
        )

    def _texture(self, owner: Entry, key: str, placeholder: Image) -> Texture | None:
        if key not in owner:
            return None
        document, info = self._document, owner.child(key)
        texture = document.follow(info, "index", "textures")
        transform = info.extension("KHR_texture_transform") or Entry({})
        uv_set = transform.integer("texCoord", info.integer("texCoord", 0))
        if uv_set > 1:
            document.reading.warn(f"{info} is left out: it uses UV set {uv_set}. Use set 0 or 1.")
            return None
        sampler = Entry({})
        if "sampler" in texture:
            sampler = document.follow(texture, "sampler", "samplers")
        return Texture(
            self._image_of(texture) or placeholder,
            uv_set=uv_set,
            offset=transform.numbers("offset", (0, 0)),
            rotation=transform.number("rotation", 0),
            scale=transform.numbers("scale", (1, 1)),
            **_sampling(sampler),
        )

    def _image_of(self, texture: Entry) -> Image | None:
        extensions = filter(None, map(texture.extension, _IMAGE_EXTENSIONS))
        owner = next((each for each in extensions if "source" in each), texture)
        if "source" not in owner:
            self._document.reading.warn(
                f"{texture} has no image that Stepframe reads, so a placeholder is used. "
                "Export it as PNG, JPEG, WebP or KTX2."
            )
            return None
        entry = self._document.follow(owner, "source", "images")
        if entry not in self._images:
            self._images[entry] = self._image(entry)
        return self._images[entry]

    def _image(self, entry: Entry) -> Image | None:
        reading = self._document.reading
        reading.progress.show("image", len(self._images) + 1, len(self._document.table("images")))
        if "bufferView" in entry:
            data, _ = self._buffers.view(entry)
            reading.spend(len(data), entry)
            return images.decode_image(reading, bytes(data), str(entry))
        source = self._document.resolve_uri(entry)
        if isinstance(source, bytes):
            return images.decode_image(reading, source, str(entry))
        return self._files.get(source, str(entry))


def _variant_names(root: Entry) -> list[str]:
    """One with no name, or with an earlier one's, has its index added."""
    listing = root.extension("KHR_materials_variants")
    names: dict[str, None] = {}
    for index, variant in enumerate(listing.children("variants") if listing else ()):
        name = variant.text("name", "")
        while not name or name in names:
            name = f"{name} {index}".lstrip()
        names[name] = None
    return list(names)


def _sampling(sampler: Entry) -> dict[str, Any]:
    min_filter, mipmap_filter = sampler.choice("minFilter", _FILTERS, 9987)
    return {
        "filter": sampler.choice("magFilter", _FILTERS, 9729)[0],
        "min_filter": min_filter,
        "mipmap_filter": mipmap_filter,
        "wrap": (sampler.choice("wrapS", _WRAPS, 10497), sampler.choice("wrapT", _WRAPS, 10497)),
    }
