// Morphs, skins and places a vertex. An affine matrix is a mat3x4 that holds its three rows.

#define VARYING out
#include "blocks.glsl"
#include "varyings.glsl"
#if CASTING
#include "shadow_block.glsl"
#endif

// Passes of one camera must give a point the same depth, though their shaders differ.
invariant gl_Position;

layout(location = 0) in vec3 in_position;
layout(location = 1) in vec3 in_normal;
layout(location = 2) in vec4 in_uvs;
layout(location = 3) in vec4 in_color;
layout(location = 4) in vec4 in_tangent;
layout(location = 5) in ivec4 in_joints0;
layout(location = 6) in vec4 in_weights0;
layout(location = 7) in ivec4 in_joints1;
layout(location = 8) in vec4 in_weights1;
layout(location = 9) in vec4 in_row0;
layout(location = 10) in vec4 in_row1;
layout(location = 11) in vec4 in_row2;
layout(location = 12) in ivec3 in_instance;  // Layer mask or tile, first joint, first weight.
layout(location = 13) in vec4 in_tint;
layout(location = 14) in vec4 in_uv_rect;

uniform samplerBuffer palette;
uniform samplerBuffer morph_weights;  // This frame's and the last one's.
uniform samplerBuffer morph_offsets;  // By target, vertex and part.
uniform ivec2 morph_size;             // Targets and vertices.
uniform samplerBuffer previous_rows;
uniform isamplerBuffer previous_ints;  // The same memory.
uniform int first_instance;

#include "billboard.glsl"
#include "joints.glsl"

mat3x4 mesh_to_world(mat3x4 placement, int first_joint) {
#if BILLBOARD
    // In a mirror the camera's axes are mirrored, and the billboard must not be.
    mat3 axes = mat3(cross(view.up, view.backward), view.up, view.backward);
    placement = turned_to_camera(placement, axes, in_instance.y == UPSIDE_DOWN);
#endif
#if INFLUENCES
    if (first_joint >= 0) {
        mat3x4 skin = blend_joints(first_joint, in_joints0, in_weights0);
#if INFLUENCES > 1
        skin += blend_joints(first_joint, in_joints1, in_weights1);
#endif
        return mat4(skin) * placement;
    }
#endif
    return placement;
}

// Part 0 is the position, 1 the normal and 2 the tangent. `when` is 1 for the frame before.
vec3 morphed(vec3 value, int part, int when) {
#if MORPH_PARTS
    if (part < MORPH_PARTS && in_instance.z >= 0) {
        for (int target = 0; target < morph_size.x; target++) {
            float weight = texelFetch(morph_weights, in_instance.z + target)[when];
            if (weight != 0.0) {
                int at = (target * morph_size.y + gl_VertexID) * MORPH_PARTS + part;
                value += weight * texelFetch(morph_offsets, at).xyz;
            }
        }
    }
#endif
    return value;
}

struct Vertex {
    vec3 position;
    vec3 normal;
    vec2 uv;
    vec4 color;
    vec4 custom;
    vec3 local_position;
    vec3 origin;
};

#pragma hook

void project(vec3 position) {
#if CASTING
    // Each tile is a part of one viewport, so it does its own clipping.
    vec4 clip = to_tile(in_instance.x, position), rect = shadows.tiles[in_instance.x].rect;
    gl_ClipDistance[0] = clip.w + clip.x;
    gl_ClipDistance[1] = clip.w - clip.x;
    gl_ClipDistance[2] = clip.w + clip.y;
    gl_ClipDistance[3] = clip.w - clip.y;
    // Before a cascade's near plane depth is clamped, so that all that is there casts.
    gl_ClipDistance[4] = shadows.tiles[in_instance.x].siblings == 4.0 ? 1.0 : clip.w + clip.z;
    gl_Position = vec4(2.0 * clip.xy * rect.zw + (2.0 * rect.xy - 1.0) * clip.w, clip.zw);
#else
    gl_Position = view.to_clip * vec4(position, 1.0);
#if CLIPPED
    gl_ClipDistance[0] = dot(view.clip_plane, vec4(position, 1.0));
#endif
#endif
}

void main() {
    mat3x4 model = mesh_to_world(mat3x4(in_row0, in_row1, in_row2), in_instance.y);
    vec3 local = morphed(in_position, 0, 0), placed = vec4(local, 1.0) * model;
    // Cofactors are the inverse transpose up to a factor, and exist when a scale is zero.
    vec3 x = model[0].xyz, y = model[1].xyz, z = model[2].xyz;
    float handedness = dot(x, cross(y, z)) < 0.0 ? -1.0 : 1.0;
    vec3 normal = morphed(in_normal, 1, 0) * mat3(cross(y, z), cross(z, x), cross(x, y));
    vec4 uvs = HAS_UVS == 1 ? in_uvs : vec4(0.0);
#if STYLED
    uvs.xy = mix(in_uv_rect.xy, in_uv_rect.zw, uvs.xy) / 65535.0;
    v_tint = in_tint;
#endif
    Vertex v = Vertex(
        placed, unit_vector(normal) * handedness, uvs.xy, HAS_COLORS == 1 ? in_color : vec4(1.0),
        vec4(0.0), local, vec3(in_row0.w, in_row1.w, in_row2.w));
#if HOOKED
    vertex(v);
#endif
    project(v.position);
#if PLACED
    v_position = v.position;
    v_normal = v.normal;
    v_mask = uint(in_instance.x);
#endif
#if WALLS_IN_TURN
    v_is_near_wall = gl_InstanceID & 1;  // Each instance comes twice.
#endif
#if HAS_TANGENTS
    v_tangent = vec4(vec4(morphed(in_tangent.xyz, 2, 0), 0.0) * model, in_tangent.w * handedness);
#endif
#if HAS_UVS || CUSTOM
    v_uvs = vec4(v.uv, uvs.zw);
#endif
#if HAS_COLORS || CUSTOM
    v_color = v.color;
#endif
#if CUSTOM
    v_custom = v.custom;
#endif
#if MOTION
    int at = 4 * (first_instance + (gl_InstanceID >> WALLS_IN_TURN));
    ivec4 earlier = texelFetch(previous_ints, at + 3);
    mat3x4 previous = mesh_to_world(fetch_matrix(previous_rows, at), earlier.x);
    vec3 was = vec4(morphed(in_position, 0, earlier.y), 1.0) * previous + (v.position - placed);
    v_clip = gl_Position.xyw;
    v_previous_clip = (view.previous_to_clip * vec4(was, 1.0)).xyw;
#if TEMPORAL_AA
    // What cannot be followed from frame to frame is shown as it is now, so it must not shake.
    v_untracked = float(earlier.z);
    gl_Position.xy -= v_untracked * view.jitter.xy * gl_Position.w;
#endif
#endif
}
