// Places an item's vertex in one view's tile of the atlas. An instance is a pair of the two.

in vec3 in_position;
in vec3 in_normal;
in vec4 in_uvs;
in vec4 in_color;
in ivec4 in_joints0;
in vec4 in_weights0;
in ivec4 in_joints1;
in vec4 in_weights1;

uniform isamplerBuffer pairs;   // An item and a view in x and y, and another pair in z and w.
uniform isamplerBuffer items;   // As SENSED_ITEM.
uniform samplerBuffer frames;   // Three texels a view: right, up, backward and origin, packed.
uniform samplerBuffer palette;
uniform samplerBuffer morph_weights;
uniform samplerBuffer morph_offsets;  // By target and vertex: a position and a normal.
uniform ivec2 morph_size;             // Targets and vertices.
uniform int first_pair;
uniform ivec2 grid;  // Columns and rows of tiles.
uniform vec4 lens;   // Tangents of half the width and height, near and far.

out vec3 v_position;
out vec3 v_normal;
out vec4 v_uvs;
out vec4 v_color;
out float v_depth;
flat out vec3 v_tint;
flat out ivec2 v_item;  // Its number, and its layer mask.

vec4 item_texel(int item, int at) {
    return intBitsToFloat(texelFetch(items, 5 * item + at));
}

#include "billboard.glsl"
#include "joints.glsl"

// A tile is only a part of the viewport, so it does its own clipping. It is drawn upside down, so
// that its top row is read back first.
void project(vec3 seen, int view) {
    float near = lens.z, far = lens.w, w = -seen.z;
    vec2 clip = vec2(seen.x, -seen.y) / lens.xy;
    gl_ClipDistance[0] = w + clip.x;
    gl_ClipDistance[1] = w - clip.x;
    gl_ClipDistance[2] = w + clip.y;
    gl_ClipDistance[3] = w - clip.y;
    vec2 middle = vec2(2 * ivec2(view % grid.x, view / grid.x) + 1 - grid);
    float z = (w * (far + near) - 2.0 * far * near) / (far - near);
    gl_Position = vec4((clip + middle * w) / vec2(grid), z, w);
    v_depth = w;
}

void main() {
    int at = first_pair + gl_InstanceID;
    ivec4 two = texelFetch(pairs, at >> 1);
    ivec2 pair = (at & 1) == 0 ? two.xy : two.zw;
    int item = pair.x, view = pair.y;
    vec4 a = texelFetch(frames, 3 * view), b = texelFetch(frames, 3 * view + 1);
    vec4 c = texelFetch(frames, 3 * view + 2);
    mat3 axes = mat3(a, b, c.x);
    ivec4 numbers = texelFetch(items, 5 * item + 4);
    int mask = numbers.x, first_joint = numbers.y, first_weight = numbers.z;

    mat3x4 model = mat3x4(item_texel(item, 0), item_texel(item, 1), item_texel(item, 2));
    vec3 position = in_position, normal = in_normal;
#if BILLBOARD
    model = turned_to_camera(model, axes, first_joint == UPSIDE_DOWN);
#endif
#if MORPHED
    for (int target = 0; target < morph_size.x && first_weight >= 0; target++) {
        float weight = texelFetch(morph_weights, first_weight + target).x;
        int offsets = 2 * (target * morph_size.y + gl_VertexID);
        position += weight * texelFetch(morph_offsets, offsets).xyz;
        normal += weight * texelFetch(morph_offsets, offsets + 1).xyz;
    }
#endif
#if INFLUENCES
    if (first_joint >= 0) {
        mat3x4 skin = blend_joints(first_joint, in_joints0, in_weights0);
#if INFLUENCES > 4
        skin += blend_joints(first_joint, in_joints1, in_weights1);
#endif
        model = mat4(skin) * model;
    }
#endif
    vec3 x = model[0].xyz, y = model[1].xyz, z = model[2].xyz;
    v_normal = normal * mat3(cross(y, z), cross(z, x), cross(x, y)) * sign(dot(x, cross(y, z)));
    v_position = vec4(position, 1.0) * model;
    vec4 tint = item_texel(item, 3);
    v_tint = tint.rgb;
    v_color = HAS_COLORS == 1 ? tint * in_color : tint;
    v_uvs = HAS_UVS == 1 ? in_uvs : vec4(0.0);
    v_item = ivec2(item, mask);
    project((v_position - c.yzw) * axes, view);
}
