// Copies the picture to a target that does no sRGB encoding of its own.

#include "srgb.glsl"

uniform sampler2D picture;
uniform ivec2 origin;

out vec4 out_color;

void main() {
    out_color = encoded(texelFetch(picture, ivec2(gl_FragCoord.xy) - origin, 0));
}
