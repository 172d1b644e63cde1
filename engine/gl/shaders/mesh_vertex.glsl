// Morphs, skins and places a vertex. An affine matrix is a mat3x4 that holds its three rows.

#define VARYING out
#include "blocks.glsl"
#include "varyings.glsl"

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
layout(location = 12) in ivec4 in_instance;  // Layer mask, first joint, first weight, item.

uniform samplerBuffer palette;
uniform samplerBuffer morph_weights;  // This frame's and the last one's.
uniform samplerBuffer morph_offsets;  // By target, vertex and part.
uniform ivec2 morph_size;             // Targets and vertices.
uniform samplerBuffer previous_rows;
uniform isamplerBuffer previous_ints;  // The same memory.
uniform int first_instance;

mat3x4 fetch_matrix(samplerBuffer rows, int at) {
    return mat3x4(texelFetch(rows, at), texelFetch(rows, at + 1), texelFetch(rows, at + 2));
}

mat3x4 blend_joints(int first, ivec4 joints, vec4 weights) {
    ivec4 at = 3 * (first + joints);
    return weights.x * fetch_matrix(palette, at.x) + weights.y * fetch_matrix(palette, at.y)
         + weights.z * fetch_matrix(palette, at.z) + weights.w * fetch_matrix(palette, at.w);
}

mat3x4 mesh_to_world(mat3x4 placement, int first_joint) {
#if INFLUENCES
    if (first_joint >= 0) {
        mat3x4 skin = blend_joints(first_joint, in_joints0, in_weights0);
#if INFLUENCES > 4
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

void main() {
    mat3x4 model = mesh_to_world(mat3x4(in_row0, in_row1, in_row2), in_instance.y);
    vec3 position = vec4(morphed(in_position, 0, 0), 1.0) * model;
    gl_Position = view.to_clip * vec4(position, 1.0);
#if LIT
    // Cofactors are the inverse transpose up to a factor, and exist when a scale is zero.
    vec3 x = model[0].xyz, y = model[1].xyz, z = model[2].xyz;
    float handedness = dot(x, cross(y, z)) < 0.0 ? -1.0 : 1.0;
    vec3 normal = morphed(in_normal, 1, 0) * mat3(cross(y, z), cross(z, x), cross(x, y));
    v_normal = normal * (handedness * inversesqrt(max(dot(normal, normal), 1e-36)));
    v_position = position;
    v_mask = uint(in_instance.x);
#if HAS_TANGENTS
    v_tangent = vec4(vec4(morphed(in_tangent.xyz, 2, 0), 0.0) * model, in_tangent.w * handedness);
#endif
#endif
#if HAS_UVS
    v_uvs = in_uvs;
#endif
#if HAS_COLORS
    v_color = in_color;
#endif
#if MOTION
    int at = 4 * (first_instance + gl_InstanceID);
    ivec4 earlier = texelFetch(previous_ints, at + 3);
    mat3x4 previous = mesh_to_world(fetch_matrix(previous_rows, at), earlier.x);
    vec3 was = vec4(morphed(in_position, 0, earlier.y), 1.0) * previous;
    v_clip = gl_Position.xyw;
    v_previous_clip = (view.previous_to_clip * vec4(was, 1.0)).xyw;
#endif
}
