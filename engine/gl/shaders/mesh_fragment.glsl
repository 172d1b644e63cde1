// Shades a material, or for a shadow, a depth or an outline only decides whether it is there.

#define VARYING in
#include "blocks.glsl"
#include "varyings.glsl"
#include "output.glsl"

struct Surface {
    vec3 color;
    float alpha;
    vec3 emission;
    float metallic;
    float roughness;
    float occlusion;
    vec3 position;
    vec3 normal;
    vec3 face_normal;  // Before the normal map.
    vec3 to_eye;
    vec2 uv;
    vec4 custom;
    uint mask;
};

#include "lighting.glsl"
#include "maps.glsl"
#include "mesh_probes.glsl"

#if PLACED
void place_surface(inout Surface s) {
    s.position = v_position;
    s.mask = v_mask;
    s.to_eye = view.orthographic > 0.5 ? view.backward : unit_vector(view.eye - v_position);
    float side = gl_FrontFacing ? 1.0 : -1.0;
#if FLAT
    vec3 normal = unit_vector(cross(unit_vector(dFdx(v_position)), unit_vector(dFdy(v_position))));
    normal *= CLIPPED == 1 ? -side : side;  // A mirror turns the screen's axes over.
#else
    vec3 normal = unit_vector(v_normal);
#endif
    s.face_normal = normal * side;
#if HAS_TANGENTS
    vec3 bump = (read_map(normal_map, 2).xyz * 2.0 - 1.0) * vec3(material[2].zz, 1.0);
    bump.xy = mat2(normal_turn) * bump.xy;
    vec3 tangent = unit_vector(v_tangent.xyz - normal * dot(normal, v_tangent.xyz));
    normal = unit_vector(mat3(tangent, cross(normal, tangent) * sign(v_tangent.w), normal) * bump);
#endif
    s.normal = normal * side;
}
#endif

Surface read_surface() {
    const vec3 none = vec3(0.0);
    vec4 color = material[0];
    Surface s = Surface(
        none, 1.0, material[1].rgb, material[2].x, material[2].y, 1.0, none, none, none, none,
        vec2(0.0), vec4(0.0), 0u);
#if HAS_COLORS || CUSTOM
    color *= v_color;
#endif
#if STYLED
    color *= v_tint;
    s.emission *= v_tint.rgb;
#endif
#if COLOR_MAP
    vec4 texel = read_color_map(color_map, 0);
#if MASK
    texel.a = cut_out_alpha(texel.a);
#endif
    color *= texel;
#endif
    s.color = color.rgb;
    s.alpha = color.a;
#if METALLIC_ROUGHNESS_MAP
    vec2 finish = read_map(metallic_roughness_map, 1).bg;
    s.metallic *= finish.x;
    s.roughness *= finish.y;
#endif
#if OCCLUSION_MAP
    s.occlusion = mix(1.0, read_map(occlusion_map, 3).r, material[2].w);
#endif
#if EMISSIVE_MAP
    s.emission *= read_color_map(emissive_map, 4).rgb;
#endif
#if PLACED
    place_surface(s);
#endif
#if CUSTOM
    s.uv = v_uvs.xy;
    s.custom = v_custom;
#endif
    return s;
}

#pragma hook

void main() {
#if WALLS_IN_TURN
    if (gl_FrontFacing != (v_is_near_wall == 1)) discard;  // Whole triangles, so derivatives hold.
#endif
    Surface s = read_surface();
#if HOOKED
    fragment(s);
    s.normal = unit_vector(s.normal);
    s.roughness = clamp(s.roughness, 0.0, 1.0);
    s.alpha = clamp(s.alpha, 0.0, 1.0);
#endif
#if SCREEN_OCCLUSION
    s.occlusion = min(s.occlusion, sf_openness(s.position));
#endif
#if FOR_DEPTHS
    out_color = vec4(sf_own_depth());
#elif FOR_OUTLINE
    out_color = vec4(1.0);
#if WHERE_SEEN
    if (sf_is_behind_the_picture()) discard;
#endif
#if BLEND || ADD
    // Glass has an outline, however clear it is, and the clear part of a texture has none.
    float fullest = material[0].a;
#if STYLED
    fullest *= v_tint.a;
#endif
    if (s.alpha <= 0.5 * fullest) discard;
#endif
#elif IS_SHADED
    float alpha = BLEND + ADD == 1 ? s.alpha : 1.0, cover = ADD == 1 ? 0.0 : alpha;
    vec3 exposed = s.color, shown = s.color;
#if LIT
    exposed = shade(s) * view.exposure;
    shown = displayed(exposed);
#endif
#if FOG
    vec3 offset = s.position - view.eye;
    float metres = view.orthographic > 0.5 ? -dot(offset, view.backward) : length(offset);
    float clear = exp(-view.fog_density * max(metres - view.fog_start, 0.0));
    shown = mix(ADD == 1 ? vec3(0.0) : view.fog_color, min(shown, 1.0), clear);
    exposed *= clear;
#endif
#if LIT
    if (SKY + FOG > 0 || lights.counts.x > 0.0) shown = dithered(shown);
#endif
    write_color(shown, exposed, alpha, cover);
#if MOTION
    write_motion(v_clip, v_previous_clip, cover);
#endif
#if TEMPORAL_AA
    float strength = ADD == 1 ? alpha * max(shown.r, max(shown.g, shown.b)) : alpha;
    out_motion.z = v_untracked * min(4.0 * strength, 1.0);
#endif
#endif
#if MASK
    if (s.alpha < material[1].w) discard;  // Last, since the maps need their neighbours.
#endif
}
