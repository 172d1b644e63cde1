// For each pixel, the nearest one in its row that an outline's mask covers.

#include "blocks.glsl"

uniform sampler2D outline_mask;
uniform ivec4 bounds;  // The lowest and the highest pixel that the mask was drawn in.
uniform int reach;

out vec2 out_nearest;  // How far it is, and how much of it is covered.

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    out_nearest = vec2(1000.0, 0.0);
    for (int x = max(pixel.x - reach, bounds.x); x <= min(pixel.x + reach, bounds.z); x++) {
        float cover = textureLod(outline_mask, (vec2(x, pixel.y) + 0.5) / view.size, 0.0).r;
        float away = float(abs(x - pixel.x));
        if (cover > 0.1 && away < out_nearest.x) out_nearest = vec2(away, cover);
    }
}
