// Draws an outline: the pixels within `width` of its mask, less the mask itself.

#include "blocks.glsl"

uniform sampler2D outline_rows;
uniform ivec4 bounds;  // The lowest and the highest pixel of `outline_rows` that was drawn.
uniform int reach;
uniform float width;
uniform vec4 color;

out vec4 out_color;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy - view.corner);
    vec2 own = texelFetch(outline_rows, pixel, 0).xy;
    float inside = own.x == 0.0 ? own.y : 0.0;
    if (inside > 0.9) discard;
    float widened = 0.0;
    for (int y = max(pixel.y - reach, bounds.y); y <= min(pixel.y + reach, bounds.w); y++) {
        vec2 nearest = texelFetch(outline_rows, ivec2(pixel.x, y), 0).xy;
        // In a pixel that is partly covered, the mask's edge is further off by the rest.
        widened = max(widened, width + nearest.y - length(vec2(nearest.x, y - pixel.y)));
    }
    out_color = vec4(color.rgb, 1.0) * color.a * max(min(widened, 1.0) - inside, 0.0);
}
