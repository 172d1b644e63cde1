// Shades a material. The output is linear: the target encodes it as sRGB, after blending.

#define VARYING in
#include "blocks.glsl"
#include "varyings.glsl"
#include "lighting.glsl"
#include "tonemap.glsl"

// 0: colour. 1: emission and alpha cutoff. 2: metallic, roughness, normal scale, occlusion
// strength. Then two rows for each map: (u, v, 1) to its coordinates, and in w its UV set.
uniform vec4 material[13];
uniform sampler2D color_map;
uniform sampler2D metallic_roughness_map;
uniform sampler2D normal_map;
uniform sampler2D occlusion_map;
uniform sampler2D emissive_map;

layout(location = 0) out vec4 out_color;
#if MOTION
layout(location = 1) out vec4 out_motion;
#endif

vec4 read_map(sampler2D map, int index) {
    vec4 across = material[3 + 2 * index], down = material[4 + 2 * index];
    vec3 uv = vec3(0.0, 0.0, 1.0);
#if HAS_UVS
    uv.xy = across.w > 0.5 ? v_uvs.zw : v_uvs.xy;
#endif
    return texture(map, vec2(dot(across.xyz, uv), dot(down.xyz, uv)));
}

#if LIT
vec3 unit(vec3 v) {
    return v * inversesqrt(max(dot(v, v), 1e-36));
}

vec3 shading_normal() {
    float side = gl_FrontFacing ? 1.0 : -1.0;
#if FLAT
    vec3 normal = side * unit(cross(unit(dFdx(v_position)), unit(dFdy(v_position))));
#else
    vec3 normal = unit(v_normal);
#endif
#if HAS_TANGENTS
    vec3 bump = (read_map(normal_map, 2).xyz * 2.0 - 1.0) * vec3(material[2].zz, 1.0);
    vec3 tangent = unit(v_tangent.xyz - normal * dot(normal, v_tangent.xyz));
    normal = unit(mat3(tangent, cross(normal, tangent) * sign(v_tangent.w), normal) * bump);
#endif
    return normal * side;
}

vec3 lit(vec3 color) {
    vec3 to_eye = view.backward.w > 0.5 ? view.backward.xyz : unit(lights.eye.xyz - v_position);
    vec2 finish = material[2].xy;
    vec3 ambient = lights.ambient.rgb * color, emission = material[1].rgb;
#if METALLIC_ROUGHNESS_MAP
    finish *= read_map(metallic_roughness_map, 1).bg;
#endif
#if OCCLUSION_MAP
    ambient *= mix(1.0, read_map(occlusion_map, 3).r, material[2].w);
#endif
#if EMISSIVE_MAP
    emission *= read_map(emissive_map, 4).rgb;
#endif
    Surface s = Surface(v_position, shading_normal(), to_eye, color, finish.x, finish.y, v_mask);
    return displayed(direct_light(s) + ambient + emission);
}
#endif

void main() {
    vec4 color = material[0];
#if HAS_COLORS
    color *= v_color;
#endif
#if COLOR_MAP
    color *= read_map(color_map, 0);
#endif
#if LIT
    color.rgb = lit(color.rgb);
#endif
#if MASK
    if (color.a < material[1].w) discard;  // Last, since the maps need their neighbours.
#endif
    out_color = vec4(color.rgb, BLEND == 1 ? color.a : 1.0);
#if MOTION
    vec2 moved = v_clip.xy / v_clip.z - v_previous_clip.xy / v_previous_clip.z;
    moved *= vec2(0.5, -0.5) * view.look.zw;
    // Nothing is known of what was behind the eye, and what is mostly clear keeps what is behind it.
    bool real = v_previous_clip.z > 0.0 && dot(moved, moved) > 1e-6;
    out_motion = vec4(real ? moved : vec2(0.0), 0.0, step(0.5, out_color.a));
#endif
}
