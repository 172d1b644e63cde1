// The share of ambient light that reaches each point past what is within about a metre of it.
//
// It follows Jimenez and others, "Practical Realtime Strategies for Accurate Indirect Occlusion".
// In a few planes through the eye it finds the horizon on each side of the point, and integrates
// the light that is lost below it. The planes turn from texel to texel, in a pattern of 4 x 4.

#include "blocks.glsl"

uniform sampler2D depths;  // In metres.
uniform float strength;

out vec2 out_openness;  // With the depth.

const int PLANES = 2, STEPS = 6;
const float FULL_REACH = 0.9, NO_REACH = 1.3;  // Metres, between which an occluder fades out.
const float NOTHING_THERE = 1e9;
const float LEAST_RISE = 0.04;  // A sine. So that rounding and a curve's facets hide nothing.
const int ORDER[16] = int[](0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5);

ivec2 size;

// In the camera's space.
vec3 point_at(ivec2 texel) {
    bool is_inside = all(greaterThanEqual(texel, ivec2(0))) && all(lessThan(texel, size));
    float depth = is_inside ? texelFetch(depths, texel, 0).r : NOTHING_THERE;
    vec2 slope = ((vec2(texel) + 0.5) / vec2(size) * 2.0 - 1.0) * view.lens.xy + view.lens.zw;
    return vec3(slope * (view.orthographic > 0.5 ? 1.0 : depth), -depth);
}

// How far the third of three points in a row is from where a flat surface would put it.
float bend(vec3 first, vec3 second, vec3 third) {
    vec3 z = vec3(first.z, second.z, third.z);
    if (-min(z.y, z.z) >= NOTHING_THERE) return -z.y;
    return abs(dot(view.orthographic > 0.5 ? z : 1.0 / z, vec3(1.0, -2.0, 1.0)));
}

// One texel's worth of the surface, taken on the side where it is flatter and so has no edge.
vec3 tangent(ivec2 texel, vec3 point, ivec2 axis) {
    vec3 before = point_at(texel - axis), after = point_at(texel + axis);
    float bend_before = bend(point, before, point_at(texel - 2 * axis));
    float bend_after = bend(point, after, point_at(texel + 2 * axis));
    return unit_vector(bend_before < bend_after ? point - before : after - point);
}

// The integral of cos(angle - normal) sin(angle), with angles from the direction of the eye.
float light_up_to(float angle, float normal) {
    return 0.25 * (2.0 * angle * sin(normal) - cos(2.0 * angle - normal));
}

void main() {
    size = textureSize(depths, 0);
    ivec2 texel = ivec2(gl_FragCoord.xy);
    vec3 point = point_at(texel);
    out_openness = vec2(1.0, -point.z);
    float view_metres = 2.0 * view.lens.y * (view.orthographic > 0.5 ? 1.0 : -point.z);  // High.
    float reach = min(NO_REACH / view_metres * float(size.y), 0.5 * float(size.y));
    if (reach < 1.0 || -point.z >= NOTHING_THERE) return;

    vec3 normal = unit_vector(
        cross(tangent(texel, point, ivec2(1, 0)), tangent(texel, point, ivec2(0, 1))));
    vec3 to_eye = view.orthographic > 0.5 ? vec3(0.0, 0.0, 1.0) : normalize(-point);
    float turn = (float(ORDER[4 * (texel.y & 3) + (texel.x & 3)]) + 0.5) / 16.0;
    float stagger = fract(5.0 * turn + 0.2);
    float lost = 0.0;
    for (int plane = 0; plane < PLANES; plane++) {
        float angle = SF_PI * (float(plane) + turn) / float(PLANES);
        vec2 way = vec2(cos(angle), sin(angle));
        vec3 across = normalize(vec3(way, 0.0) - to_eye * dot(way, to_eye.xy));
        vec2 in_plane = vec2(dot(normal, across), max(dot(normal, to_eye), 1e-4));
        float share = length(in_plane);
        for (float side = -1.0; side < 2.0; side += 2.0) {
            float rise = 0.0;  // The sine of the horizon's height above the surface.
            for (int i = 0; i < STEPS; i++) {
                float along = (float(i) + stagger) / float(STEPS);
                vec2 offset = side * way * mix(1.0, reach, along * (0.4 + 0.6 * along));
                vec3 to_other = point_at(texel + ivec2(round(offset))) - point;
                float metres = length(to_other);
                float sine = (dot(normal, to_other) / metres - LEAST_RISE) / (1.0 - LEAST_RISE);
                rise = max(rise, sine * smoothstep(-NO_REACH, -FULL_REACH, -metres));
            }
            float lean = atan(side * in_plane.x, in_plane.y), level = lean + 0.5 * SF_PI;
            float horizon = max(level - asin(min(rise / share, 1.0)), 0.0);
            lost += share * (light_up_to(level, lean) - light_up_to(horizon, lean));
        }
    }
    // It fades in the distance, where a metre is only a few texels.
    out_openness.x = 1.0 - strength * lost / float(PLANES) * min(0.5 * (reach - 1.0), 1.0);
}
