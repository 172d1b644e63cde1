"""What a mesh's program is compiled for, as the bits of one integer: the shaders' defines."""

_WIDTHS = {
    # Of the mesh. INFLUENCES is in fours, and MORPH_PARTS counts position, normal and tangent.
    "INFLUENCES": 2,
    "MORPH_PARTS": 2,
    "HAS_UVS": 1,
    "HAS_COLORS": 1,
    "FLAT": 1,
    "HAS_TANGENTS": 1,
    "FACELESS": 1,
    # Of the material.
    "LIT": 1,
    "MASK": 1,
    "BLEND": 1,
    "ADD": 1,
    "BILLBOARD": 2,
    "CUSTOM": 1,
    "FOGGED": 1,
    "WALLS_IN_TURN": 1,
    "COLOR_MAP": 1,
    "METALLIC_ROUGHNESS_MAP": 1,
    "NORMAL_MAP": 1,
    "OCCLUSION_MAP": 1,
    "EMISSIVE_MAP": 1,
    # Of the batch, and of what it is drawn into.
    "STYLED": 1,
    "MOTION": 1,
    "GLOW": 1,
    "FOG": 1,
    "SKY": 1,
    "SHADOWS": 1,
    "CLIPPED": 1,
    "TONEMAP_AGX": 1,
    "SCREEN_OCCLUSION": 1,
    "TEMPORAL_AA": 1,
    # What is drawn in place of a shaded surface: a shadow, its depth, or the mask of an outline.
    "CASTING": 1,
    "FOR_DEPTHS": 1,
    "FOR_OUTLINE": 1,
    "WHERE_SEEN": 1,
}
_SHIFTS = {name: sum(list(_WIDTHS.values())[:index]) for index, name in enumerate(_WIDTHS)}


def pack(**values: int) -> int:
    return sum(value << _SHIFTS[name] for name, value in values.items())


WALLS_IN_TURN = pack(WALLS_IN_TURN=1)
"""An instance is drawn twice over: its back faces, and then its front faces."""
STYLED = pack(STYLED=1)
MOTION = pack(MOTION=1)
GLOW = pack(GLOW=1)
FOG = pack(FOG=1)
SKY = pack(SKY=1)
SHADOWS = pack(SHADOWS=1)
CLIPPED = pack(CLIPPED=1)
TONEMAP_AGX = pack(TONEMAP_AGX=1)
SCREEN_OCCLUSION = pack(SCREEN_OCCLUSION=1)
TEMPORAL_AA = pack(TEMPORAL_AA=1)
CASTING = pack(CASTING=1)
FOR_DEPTHS = pack(FOR_DEPTHS=1)
FOR_OUTLINE = pack(FOR_OUTLINE=1)
WHERE_SEEN = pack(WHERE_SEEN=1)
_UNSHADED = CASTING | FOR_DEPTHS | FOR_OUTLINE


def _unpack(bits: int) -> dict[str, int]:
    return {name: bits >> _SHIFTS[name] & (1 << width) - 1 for name, width in _WIDTHS.items()}


def defines(bits: int) -> dict[str, int]:
    has = _unpack(bits)
    return has | {"GLOW_PLANE": 1 + has["MOTION"], "IS_SHADED": not bits & _UNSHADED}


def needed(bits: int) -> int:
    """Without what would make no difference, so that fewer programs are compiled."""
    has = _unpack(bits)
    # Lines and points have no faces to be shaded by.
    has["LIT"] &= not (has["FLAT"] and has["FACELESS"]) and not bits & _UNSHADED
    is_blended = has["BLEND"] or has["ADD"]
    has["TONEMAP_AGX"] &= has["LIT"]
    has["SCREEN_OCCLUSION"] &= has["LIT"] and not is_blended and not has["FACELESS"]
    has["TEMPORAL_AA"] &= is_blended
    has["FOG"] &= has["FOGGED"]
    unused = ["FOGGED", "FACELESS", "NORMAL_MAP"]
    has["WALLS_IN_TURN"] &= not has["FACELESS"] and not has["CASTING"]
    has["HAS_TANGENTS"] &= has["NORMAL_MAP"]
    if not has["LIT"] and not has["CUSTOM"]:
        unused += "SKY", "SHADOWS", "FLAT", "HAS_TANGENTS"
        unused += "METALLIC_ROUGHNESS_MAP", "OCCLUSION_MAP", "EMISSIVE_MAP"
    has_holes = has["MASK"] or (has["FOR_OUTLINE"] and is_blended)
    if bits & _UNSHADED and not has_holes and not has["CUSTOM"]:
        unused += "COLOR_MAP", "HAS_COLORS", "HAS_UVS", "STYLED"
    return pack(**has | dict.fromkeys(unused, 0))
