// Runs a game's `effect` over a viewport. Its uv is (0, 0) at the top left, and (1, 1) opposite.

#include "blocks.glsl"

uniform sampler2D picture;
uniform sampler2D depths;

out vec4 out_color;

vec2 pixel_at(vec2 uv) {
    return view.corner + clamp(vec2(uv.x, 1.0 - uv.y) * view.size, vec2(0.5), view.size - 0.5);
}

vec4 color_at(vec2 uv) {
    return textureLod(picture, pixel_at(uv) / vec2(textureSize(picture, 0)), 0.0);
}

// In metres along the camera's axis.
float depth_at(vec2 uv) {
    float stored = texelFetch(depths, ivec2(pixel_at(uv)), 0).r;
    if (view.orthographic > 0.5) return mix(view.near_depth, view.far_depth, stored);
    return 1.0 / mix(1.0 / view.near_depth, 1.0 / view.far_depth, stored);
}

#pragma hook

void main() {
    vec2 place = (gl_FragCoord.xy - view.corner) / view.size;
    out_color = effect(vec2(place.x, 1.0 - place.y));
}
