// Motion blur: the mean, over the time that the shutter is open, of what covers each pixel.

uniform sampler2D picture;
uniform sampler2D motion;
uniform sampler2D tiles;
uniform float shutter;
uniform ivec4 area;  // Lowest and highest pixel.

out vec4 out_color;

const int SAMPLES = 21;

// Half of a streak, in pixels with y up. It reaches no further than the next tile.
vec2 half_streak(sampler2D source, ivec2 at) {
    vec2 streak = texelFetch(source, at, 0).xy * vec2(0.5, -0.5) * shutter;
    return streak * min(1.0, float(BLUR_TILE) / max(length(streak), 1e-6));
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy), last = textureSize(tiles, 0) - 1;
    vec2 longest = vec2(0.0);
    for (int i = 0; i < 9; i++) {
        ivec2 tile = clamp(pixel / BLUR_TILE + ivec2(i % 3, i / 3) - 1, ivec2(0), last);
        vec2 streak = half_streak(tiles, tile);
        if (dot(streak, streak) > dot(longest, longest)) longest = streak;
    }
    if (length(longest) < 0.5) discard;
    vec4 own = texelFetch(picture, pixel, 0), total = vec4(0.0);
    vec2 own_streak = half_streak(motion, pixel);
    if (length(own_streak) > 0.5 * length(longest)) longest = own_streak;
    for (int i = 0; i < SAMPLES; i++) {
        vec2 offset = longest * ((2.0 * float(i) + 1.0) / float(SAMPLES) - 1.0);
        ivec2 other = clamp(ivec2(floor(gl_FragCoord.xy + offset)), area.xy, area.zw);
        // Either that pixel's surface sweeps over this one, or this one's moves out of the way.
        float reach = max(length(half_streak(motion, other)), length(own_streak));
        total += reach >= length(offset) ? texelFetch(picture, other, 0) : own;
    }
    out_color = total / float(SAMPLES);
}
