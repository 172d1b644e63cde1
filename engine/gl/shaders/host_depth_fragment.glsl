// Copies depth between a host's framebuffer and ours, whose formats may differ.

uniform sampler2D depths;
uniform sampler2D picture;  // With `only_changes`: the depth that is there already.
uniform ivec2 offset;
uniform bool only_changes;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    float depth = texelFetch(depths, pixel + offset, 0).r;
    if (only_changes && abs(depth - texelFetch(picture, pixel, 0).r) < 1.5e-7) discard;  // Two steps.
    gl_FragDepth = depth;
}
