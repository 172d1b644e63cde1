// The fastest motion in each tile of BLUR_TILE x BLUR_TILE pixels.

uniform sampler2D motion;

out vec4 out_fastest;

void main() {
    ivec2 corner = ivec2(gl_FragCoord.xy) * BLUR_TILE, last = textureSize(motion, 0) - 1;
    vec2 fastest = vec2(0.0);
    for (int y = 0; y < BLUR_TILE; y += 2) {
        for (int x = 0; x < BLUR_TILE; x += 2) {
            vec2 moved = texelFetch(motion, min(corner + ivec2(x, y), last), 0).xy;
            if (dot(moved, moved) > dot(fastest, fastest)) fastest = moved;
        }
    }
    out_fastest = vec4(fastest, 0.0, 1.0);
}
