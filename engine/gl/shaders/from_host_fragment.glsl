// Starts the picture as a copy of a host's.

#include "srgb.glsl"

uniform sampler2D picture;
uniform ivec2 origin;
uniform bool is_decoded;

out vec4 out_color;

void main() {
    vec4 color = clamp(texelFetch(picture, ivec2(gl_FragCoord.xy) + origin, 0), 0.0, 1.0);
    out_color = is_decoded ? color : decoded(color);
}
