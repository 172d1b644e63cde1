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
const float PATIENCE = 15.0;  // Frames in a row for which a thin thing may show nowhere near.

// What a pixel keeps beside its colour.
struct Notes {
    vec2 moved;
    float samples;
    float patience;  // What is left of it.
    float backdrop;  // The brightness behind the thin thing, as a square root.
    float metres;    // To the nearest surface in the mean that is not thin.
};

// Into four 16-bit fractions. The third has 5 bits of samples, 4 of patience and 7 of backdrop.
vec4 stored(Notes n) {
    float small = n.samples + 32.0 * n.patience + 512.0 * round(127.0 * n.backdrop);
    return vec4(n.moved / 512.0 + 0.5, small / 65535.0, asinh(n.metres) / 32.0 + 0.5);
}

Notes notes_at(vec2 place) {
    vec4 kept = texelFetch(earlier_notes, ivec2(clamp(place, vec2(0.0), view.size - 1.0)), 0);
    int small = int(round(kept.z * 65535.0));
    return Notes(
        (kept.xy - 0.5) * 512.0, float(small & 31), float((small >> 5) & 15),
        float(small >> 9) / 127.0, sinh((kept.w - 0.5) * 32.0));
}

float metres_at(float depth) {
    float metres = view.orthographic > 0.5 ? mix(view.near_depth, view.far_depth, depth)
                 : 1.0 / mix(1.0 / view.near_depth, 1.0 / view.far_depth, depth);
    return clamp(metres, -1e6, 1e6);
}

// The colours within a pixel of this one, as brightness, two hues and alpha.
struct Around {
    vec4 low, high, mean, deviation;
    float brightness[9];  // Square roots, which are about as the eye sees it.
    ivec2 nearest;  // The pixel whose surface is nearest to the eye.
    float depth;    // That pixel's.
    float thick;    // The depth of the nearest surface that covers this pixel and three beside it.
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
    float d[9];
    for (int i = 0; i < 9; i++) {
        ivec2 other = clamp(pixel + ivec2(i % 3 - 1, i / 3 - 1), first, last);
        vec4 color = TO_HUES * texelFetch(picture, other, 0);
        a.low = min(a.low, color), a.high = max(a.high, color);
        a.mean += color / 9.0, a.deviation += color * color / 9.0;
        a.brightness[i] = sqrt(color.x);
        d[i] = texelFetch(depths, other, 0).r;
        if (d[i] < a.depth) a.depth = d[i], a.nearest = other;
    }
    vec4 squares = max(vec4(d[0], d[2], d[6], d[8]), vec4(d[1], d[1], d[7], d[7]));
    squares = max(squares, vec4(d[3], d[5], d[3], d[5]));
    a.thick = max(d[4], min(min(squares.x, squares.y), min(squares.z, squares.w)));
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
        if (contrast > 0.04 + 4.0 * abs(one - other)) {
            notes.patience = PATIENCE;
            notes.backdrop = backdrop;
        }
    }
}

// From 0 to 1: whether the earlier pixel showed the surface that is here now.
float trust_in(Notes notes, Around around, vec2 moved, float is_moving) {
    if (is_cut || (is_over_another && around.depth == 1.0)) return 0.0;
    // It did not if it was nearer than all that is here now, as when a figure starts to run.
    float nearest = metres_at(around.depth);
    float pixel = 2.0 * view.lens.y / view.size.y * (view.orthographic > 0.5 ? 1.0 : nearest);
    float margin = 4.0 * pixel + mix(0.005, 0.1, is_moving) * abs(nearest);
    if (notes.metres < nearest - margin) return 0.0;
    // Nor if it moved otherwise.
    return 1.0 - smoothstep(0.15, 0.6, distance(moved, notes.moved) - 0.1 * length(moved));
}

// A colour that is nowhere near in this frame is out of date: the light has changed, say.
vec4 brought_up_to_date(vec4 color, Around around, float is_moving, inout Notes notes) {
    vec4 earlier = TO_HUES * color;
    vec4 spread = mix(4.0, 1.25, is_moving) * around.deviation + 1e-3;
    vec4 fitted = clamp(
        earlier, max(around.low, around.mean - spread), min(around.high, around.mean + spread));
    if (notes.patience > 0.0) {
        bool is_nearby = around.high.x - around.low.x > 0.02 && distance(earlier, fitted) < 0.01;
        notes.patience = is_nearby ? PATIENCE : notes.patience - 1.0;
        if (abs(around.brightness[4] - notes.backdrop) < 0.03) return color;
    }
    float staleness = distance(earlier, fitted) / (distance(around.low, around.high) + 0.02);
    notes.samples /= 1.0 + mix(8.0, 1.0, is_moving) * staleness;  // In motion, the filter rings.
    return FROM_HUES * fitted;
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy + view.corner);
    Around around = look_around(pixel);
    // An edge moves with the surface in front.
    vec2 moved = texelFetch(motion, around.nearest, 0).xy * vec2(1.0, -1.0);
    vec2 place = gl_FragCoord.xy - moved;
    float is_moving = smoothstep(0.02, 0.3, length(moved));
    Notes notes = notes_at(place);
    if (is_moving > 0.5) {  // An edge that has just come near brings its own past.
        Notes of_front = notes_at(place + vec2(around.nearest - pixel));
        notes.moved = of_front.moved, notes.samples = of_front.samples;
    }

    float untracked = min(texelFetch(motion, pixel, 0).z, 1.0);
    float trust = trust_in(notes, around, moved, is_moving) * (1.0 - untracked);
    if (place != clamp(place, vec2(0.0), view.size)) trust = 0.0;
    if (trust < 0.9) notes.patience = 0.0;
    notes.samples = trust * min(notes.samples, mix(MOST_WHEN_STILL, MOST_WHEN_MOVING, is_moving));
    vec4 earlier = brought_up_to_date(earlier_color_at(place), around, is_moving, notes);
    out_color = mix(earlier, texelFetch(picture, pixel, 0), 1.0 / (notes.samples + 1.0));

    float thick = metres_at(around.thick);
    notes.metres = notes.samples < 0.5 || is_moving > 0.5 ? thick : min(notes.metres, thick);
    notes.moved = moved;
    notes.samples = untracked > 0.5 ? 0.0 : min(round(notes.samples) + 1.0, MOST_WHEN_STILL);
    note_thin_thing(around, notes);
    out_notes = stored(notes);
}
