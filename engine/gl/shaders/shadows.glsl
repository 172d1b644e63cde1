// How much of a light reaches a point: 1 in the open, 0 in its shadow.

#include "shadow_block.glsl"

uniform sampler2DShadow shadow_atlas;

// The filter's taps would sink into a slanted surface, so the point is first lifted off it.
float tile_light(int tile, vec3 position, vec3 normal, vec3 to_light) {
    float cosine = dot(normal, to_light), sine = sqrt(max(1.0 - cosine * cosine, 0.0));
    float texel = shadows.tiles[tile].texel * to_tile(tile, position).w;
    vec3 lift = normal * (cosine < 0.0 ? -2.2 : 2.2) * sine + to_light;
    vec4 clip = to_tile(tile, position + lift * texel), rect = shadows.tiles[tile].rect;
    vec3 at = clip.xyz / clip.w;
    if (clip.w <= 0.0 || at.z >= 1.0) return 1.0;
    float pace = 2.0 / shadows.tiles[tile].side, total = 0.0;
    vec2 middle = rect.xy + rect.zw * clamp(at.xy, 2.0 * pace - 1.0, 1.0 - 2.0 * pace);
    for (int i = 0; i < 9; i++) {
        vec2 offset = vec2(i % 3 - 1, i / 3 - 1);
        float weight = (3.0 - abs(offset.x)) * (3.0 - abs(offset.y));
        vec3 tap = vec3(middle + offset * pace * rect.zw, at.z * 0.5 + 0.5);
        total += weight * textureLod(shadow_atlas, tap, 0.0);
    }
    return total / 49.0;
}

// `tile` is the light's first, or -1.
float unshadowed(int tile, vec3 position, vec3 normal, vec3 to_light) {
    if (tile < 0) return 1.0;
    int last = tile + int(shadows.tiles[tile].siblings) - 1;
    float share = 1.0;
    if (last - tile == 5) {
        vec3 size = abs(to_light);
        int axis = size.x >= max(size.y, size.z) ? 0 : (size.y >= size.z ? 1 : 2);
        tile += 2 * axis + int(to_light[axis] > 0.0);
    } else if (last > tile) {
        // The first cascade whose sphere holds the point. Near its rim the next one fades in.
        float radius = length(to_tile(tile, position).xyz);
        while (radius > 0.98 && tile < last) radius = length(to_tile(++tile, position).xyz);
        share = clamp((0.98 - radius) / 0.08, 0.0, 1.0);
    }
    float light = 0.0, left = 1.0;
    for (; tile <= last && left > 0.0 && share > 0.0; tile++) {
        light += left * share * tile_light(tile, position, normal, to_light);
        left *= 1.0 - share;
        share = 1.0;
    }
    return light + left;
}
