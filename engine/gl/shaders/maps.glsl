// Reads a material's maps.

// 0: colour. 1: emission and alpha cutoff. 2: metallic, roughness, normal scale, occlusion
// strength. Then two rows for each map, which take (u, v, 1) to its coordinates. The first row's w
// is the map's UV set, and the second's is one of the readings below, or 0.
uniform vec4 material[13];
uniform vec4 normal_turn;  // A mat2, from the normal map's axes to those of the mesh's UVs.
uniform sampler2D color_map;
uniform sampler2D metallic_roughness_map;
uniform sampler2D normal_map;
uniform sampler2D occlusion_map;
uniform sampler2D emissive_map;

const float SF_PREMULTIPLIED = 1.0, SF_MIPMAPPED_CUT_OUT = 2.0;

vec2 map_uv(int index) {
    vec4 across = material[3 + 2 * index], down = material[4 + 2 * index];
    vec3 uv = vec3(0.0, 0.0, 1.0);
#if HAS_UVS || CUSTOM
    uv.xy = across.w > 0.5 ? v_uvs.zw : v_uvs.xy;
#endif
    return vec2(dot(across.xyz, uv), dot(down.xyz, uv));
}

vec4 read_map(sampler2D map, int index) {
    return texture(map, map_uv(index));
}

// With straight alpha.
vec4 read_color_map(sampler2D map, int index) {
    vec4 texel = read_map(map, index);
#if MASK || BLEND || ADD
    bool is_premultiplied = material[4 + 2 * index].w >= SF_PREMULTIPLIED;
    if (is_premultiplied) texel.rgb = min(texel.rgb / max(texel.a, 1e-6), 1.0);
#endif
    return texel;
}

#if MASK
// Two numbers in [0, 1). Neighbouring cells get unrelated ones.
vec2 sf_scattered(ivec2 cell) {
    uvec2 bits = uvec2(cell) * uvec2(0x9E3779B1u, 0x85EBCA77u);
    uint word = bits.x ^ (bits.y >> 15 | bits.y << 17);
    word = (word ^ word >> 16) * 0x7FEB352Du;
    word = (word ^ word >> 15) * 0x846CA68Bu;
    return vec2(word >> 20, word >> 8 & 0xFFFu) / 4096.0;
}

// The alpha to hold against the cutoff. A mipmap's is an average, so whatever is finer than a pixel
// would fall below the cutoff and vanish. One texel of the full image is solid as often as it should.
float cut_out_alpha(float filtered) {
    vec2 uv = map_uv(0), size = vec2(textureSize(color_map, 0));
    vec2 across = dFdx(uv), down = dFdy(uv);
    vec2 cell = exp2(floor(log2(max(max(abs(across), abs(down)) * size, 1.0)) + 0.4));  // In texels.
    bool is_mixed = filtered > 0.002 && filtered < 0.998;
    if (material[4].w != SF_MIPMAPPED_CUT_OUT || !is_mixed || cell == vec2(1.0)) return filtered;

    // An outline has solid on one side and clear on the other, and takes the texel at the pixel's
    // middle. Fine detail may repeat in step with the pixels, so it takes any that the pixel covers.
    vec4 around = vec4(
        textureGrad(color_map, uv + 1.5 * across, across, down).a,
        textureGrad(color_map, uv - 1.5 * across, across, down).a,
        textureGrad(color_map, uv + 1.5 * down, across, down).a,
        textureGrad(color_map, uv - 1.5 * down, across, down).a);
    vec2 most = max(around.xy, around.zw), least = min(around.xy, around.zw);
    vec2 texel = uv * size;
    if (max(filtered, max(most.x, most.y)) - min(filtered, min(least.x, least.y)) < 0.52) {
        vec2 corner = floor(texel / cell);
        texel = (corner + sf_scattered(ivec2(corner))) * cell;
    }
    // Along an axis that is not shrunk, the texels are still blended.
    vec2 chosen = mix(uv, (floor(texel) + 0.5) / size, greaterThan(cell, vec2(1.0)));
    return textureLod(color_map, chosen, 0.0).a;
}
#endif
