// Copies to a host's framebuffer the pixels that differ from those it had.

#include "srgb.glsl"

uniform sampler2D picture;
uniform sampler2D tiles;  // What the host had.
uniform ivec2 origin;
uniform bool is_decoded;

out vec4 out_color;

void main() {
    vec4 before = clamp(texelFetch(tiles, ivec2(gl_FragCoord.xy), 0), 0.0, 1.0);
    out_color = encoded(texelFetch(picture, ivec2(gl_FragCoord.xy) - origin, 0));
    vec4 change = abs(out_color - (is_decoded ? encoded(before) : before));
    // A driver may be a byte out in turning sRGB to light and back.
    if (all(lessThan(change, vec4(1.5 / 255.0)))) discard;
}
