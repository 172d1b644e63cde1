// Temporal anti-aliasing. Each frame samples another point of each pixel, and this keeps their
// running mean. It follows a surface by its motion, and forgets what no longer fits the picture.

#include "blocks.glsl"

uniform sampler2D picture;
uniform sampler2D depths;
uniform sampler2D motion;  // Pixels right and down, and the share whose motion is not known.
uniform sampler2D earlier_colors;
uniform sampler2D earlier_notes;
uniform bool is_cut;
uniform bool is_over_another;

layout(location = 0) out vec4 out_color;
layout(location = 1) out vec4 out_notes;

const float MOST_WHEN_STILL = 31.0, MOST_WHEN_MOVING = 7.0;  // Earlier samples in the mean.
const float PATIENCE = 12.0;  // Frames in a row for which a thin thing may miss the pixel.

// What a pixel keeps beside its colour.
struct Notes {
    vec2 moved;
    float samples;
    float patience;  // What is left of it.
    float backdrop;  // The brightness behind the thin thing.
};

Notes notes_at(ivec2 pixel) {
    vec4 kept = texelFetch(earlier_notes, pixel, 0);
    return Notes(kept.xy, mod(kept.z, 32.0), floor(kept.z / 32.0), kept.w);
}

// The colours within a pixel of this one, as brightness, two hues and alpha.
struct Around {
    vec4 low, high, mean, deviation;
    float brightness[9];
    ivec2 nearest;  // The pixel whose surface is nearest to the eye.
    float depth;    // That pixel's.
};

const mat4 TO_HUES = mat4(
    0.25, 0.5, -0.25, 0.0, 0.5, 0.0, 0.5, 0.0, 0.25, -0.5, -0.25, 0.0, 0.0, 0.0, 0.0, 1.0);
const mat4 FROM_HUES = mat4(
    1.0, 1.0, 1.0, 0.0, 1.0, 0.0, -1.0, 0.0, -1.0, 1.0, -1.0, 0.0, 0.0, 0.0, 0.0, 1.0);

Around look_around(ivec2 pixel) {
    Around a;
    a.low = vec4(1.0), a.high = vec4(-1.0), a.mean = a.deviation = vec4(0.0);
    a.nearest = pixel, a.depth = texelFetch(depths, pixel, 0).r;
    ivec2 first = ivec2(view.corner), last = first + ivec2(view.size) - 1;
    for (int i = 0; i < 9; i++) {
        ivec2 other = clamp(pixel + ivec2(i % 3 - 1, i / 3 - 1), first, last);
        vec4 color = TO_HUES * texelFetch(picture, other, 0);
        a.low = min(a.low, color), a.high = max(a.high, color);
        a.mean += color / 9.0, a.deviation += color * color / 9.0;
        a.brightness[i] = color.x;
        float depth = texelFetch(depths, other, 0).r;
        if (depth < a.depth) a.depth = depth, a.nearest = other;
    }
    a.deviation = sqrt(max(a.deviation - a.mean * a.mean, 0.0));
    return a;
}

// Catmull and Rom's filter, in five taps. A linear one would blur a little more in each frame.
vec4 earlier_color_at(vec2 place) {
    vec2 middle = floor(place - 0.5) + 0.5, t = place - middle;
    vec2 before = t * (t * (1.0 - 0.5 * t) - 0.5), after = t * t * (0.5 * t - 0.5);
    vec2 inner = 1.0 - before - after;
    vec2 between = middle + t * (0.5 + t * (2.0 - 1.5 * t)) / inner;
    vec3 taps[5] = vec3[](
        vec3(between, inner.x * inner.y),
        vec3(middle.x - 1.0, between.y, before.x * inner.y),
        vec3(middle.x + 2.0, between.y, after.x * inner.y),
        vec3(between.x, middle.y - 1.0, inner.x * before.y),
        vec3(between.x, middle.y + 2.0, inner.x * after.y));
    vec4 total = vec4(0.0);
    float weight = 0.0;
    for (int i = 0; i < 5; i++) {
        vec2 at = clamp(taps[i].xy, vec2(0.5), view.size - 0.5);
        total += taps[i].z * textureLod(earlier_colors, at / view.size, 0.0);
        weight += taps[i].z;
    }
    return total / weight;
}

// Something thinner than a pixel is missing from many frames, and must not be forgotten in those.
// It shows as a pixel that stands out from two opposite neighbours, which are alike.
void note_thin_thing(Around a, inout Notes notes) {
    for (int i = 1; i < 4; i += 2) {
        float one = a.brightness[i], other = a.brightness[8 - i];
        float backdrop = 0.5 * (one + other), contrast = abs(a.brightness[4] - backdrop);
        if (contrast > 0.02 + 4.0 * abs(one - other)) {
            notes.patience = PATIENCE;
            notes.backdrop = backdrop;
        }
    }
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy + view.corner);
    Around around = look_around(pixel);
    vec4 now = texelFetch(picture, pixel, 0);
    // An edge moves with the surface in front.
    vec2 moved = texelFetch(motion, around.nearest, 0).xy * vec2(1.0, -1.0);
    vec2 place = gl_FragCoord.xy - moved;
    Notes notes = notes_at(ivec2(clamp(place, vec2(0.0), view.size - 1.0)));

    // Where the earlier pixel moved otherwise, it showed another surface, which hid this one.
    float speed = length(moved), is_moving = smoothstep(0.02, 0.3, speed);
    float trust = 1.0 - smoothstep(0.15, 0.6, distance(moved, notes.moved) - 0.1 * speed);
    trust *= 1.0 - min(texelFetch(motion, pixel, 0).z, 1.0);
    bool was_outside = place != clamp(place, vec2(0.0), view.size);
    if (is_cut || was_outside || (is_over_another && around.depth == 1.0)) trust = 0.0;
    float samples = trust * min(notes.samples, mix(MOST_WHEN_STILL, MOST_WHEN_MOVING, is_moving));
    notes.patience = trust < 0.9 ? 0.0 : max(notes.patience - 1.0, 0.0);

    // A colour that is nowhere near in this frame is out of date: the light has changed, say.
    vec4 earlier = TO_HUES * earlier_color_at(place);
    vec4 spread = mix(4.0, 1.25, is_moving) * around.deviation + 1e-3;
    vec4 fitted = clamp(
        earlier, max(around.low, around.mean - spread), min(around.high, around.mean + spread));
    float is_same_backdrop = 0.004 + 0.1 * notes.backdrop - abs(around.brightness[4] - notes.backdrop);
    if (notes.patience > 0.0 && is_same_backdrop > 0.0) fitted = earlier;
    samples /= 1.0 + 8.0 * distance(earlier, fitted) / (distance(around.low, around.high) + 0.02);

    note_thin_thing(around, notes);
    out_color = clamp(mix(FROM_HUES * fitted, now, 1.0 / (samples + 1.0)), 0.0, 1.0);
    samples = min(round(samples) + 1.0, MOST_WHEN_STILL);
    if (texelFetch(motion, pixel, 0).z > 0.5) samples = 0.0;  // It will not be here next time.
    out_notes = vec4(moved, samples + 32.0 * notes.patience, notes.backdrop);
}
