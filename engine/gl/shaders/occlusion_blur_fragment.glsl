// Averages ambient occlusion over four texels of one surface, which is the length of its pattern.

#include "blocks.glsl"

uniform sampler2D screen_occlusion;  // How open each point is, and its depth in metres.
uniform ivec2 axis;

out vec2 out_openness;

void main() {
    ivec2 size = textureSize(screen_occlusion, 0);
    vec2 taps[5];
    for (int i = 0; i < 5; i++) {
        ivec2 at = clamp(ivec2(gl_FragCoord.xy) + (i - 2) * axis, ivec2(0), size - 1);
        taps[i] = texelFetch(screen_occlusion, at, 0).xy;
    }
    float depth = taps[2].y;
    float slope = min(abs(taps[1].y - depth), abs(taps[3].y - depth));
    float texel = 2.0 * view.lens.y / float(size.y) * (view.orthographic > 0.5 ? 1.0 : depth);
    float tolerance = 8.0 * texel + min(3.0 * slope, 40.0 * texel);
    vec2 sums = vec2(0.0);
    for (int i = 0; i < 5; i++) {
        float weight = (i % 4 == 0 ? 0.5 : 1.0) * step(abs(taps[i].y - depth), tolerance);
        sums += weight * vec2(taps[i].x, 1.0);
    }
    out_openness = vec2(clamp(sums.x / sums.y, 0.0, 1.0), depth);
}
