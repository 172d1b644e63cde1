// One step down or up the chain of ever smaller planes that spreads a glow: a 3 x 3 tent filter.

#include "blocks.glsl"
#include "tonemap.glsl"

uniform sampler2D picture;
uniform vec4 source;  // The part of `picture` to read: x, y, width and height in texels.
uniform vec4 target;  // Likewise, the part that is written.
uniform float pace;   // Between taps, in texels.
uniform float weight;
uniform bool last;

out vec4 out_color;

void main() {
    vec2 middle = (gl_FragCoord.xy - target.xy) / target.zw * source.zw;
    vec3 total = vec3(0.0);
    for (int i = 0; i < 9; i++) {
        vec2 offset = vec2(i % 3 - 1, i / 3 - 1);
        vec2 at = source.xy + clamp(middle + offset * pace, vec2(0.5), source.zw - 0.5);
        float share = (2.0 - abs(offset.x)) * (2.0 - abs(offset.y)) / 16.0;
        total += share * textureLod(picture, at / vec2(textureSize(picture, 0)), 0.0).rgb;
    }
    total *= weight;
    // Over the picture, it eases towards white instead of clipping.
    out_color = vec4(last ? max(dithered(1.0 - exp(-total)), 0.0) : total, 0.0);
}
