// Copies a plane of the target's own size, scaled by `weight`, and upside down if `flip` is set.

uniform sampler2D picture;
uniform float weight;
uniform bool flip;

out vec4 out_color;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    if (flip) pixel.y = textureSize(picture, 0).y - 1 - pixel.y;
    out_color = weight * texelFetch(picture, pixel, 0);
}
