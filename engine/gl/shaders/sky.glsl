// The light of a panorama, as assets/panorama.py blurs it.

uniform sampler2D sky_map;
uniform sampler2DArray sky_levels;

vec2 sky_place(vec3 d) {
    vec2 level = mat2(view.sky_turn, -view.sky_turn.y, view.sky_turn.x) * d.xz;
    float turn = dot(level, level) > 1e-12 ? atan(level.x, -level.y) : 0.0;
    return vec2(0.5 + turn / (2.0 * SF_PI), atan(length(level), d.y) / SF_PI);
}

vec3 sky_blurred(vec2 place, float level) {
    return textureLod(sky_levels, vec3(place, level), 0.0).rgb;
}

// `spread` is the angle that one pixel covers.
vec3 sky_light(vec3 direction, float roughness, float spread) {
    vec2 place = sky_place(direction);
    float level = roughness * float(SKY_LEVELS) - 1.0, below = floor(level);
    vec3 sharper;
    if (below < 0.0) {
        float texels = (spread + roughness * roughness) * float(textureSize(sky_map, 0).y) / SF_PI;
        sharper = textureLod(sky_map, place, log2(max(texels, 1.0))).rgb;
    } else {
        sharper = sky_blurred(place, below);
    }
    return mix(sharper, sky_blurred(place, below + 1.0), level - below) * view.sky_intensity;
}
