// What the mesh's vertex stage hands to its fragment stage. VARYING is `out` or `in`.

#define PLACED (LIT || FOG || CUSTOM)

#if PLACED
VARYING vec3 v_position;
VARYING vec3 v_normal;
flat VARYING uint v_mask;
#endif
#if HAS_TANGENTS
VARYING vec4 v_tangent;
#endif
#if HAS_UVS || CUSTOM
VARYING vec4 v_uvs;  // Both sets.
#endif
#if HAS_COLORS || CUSTOM
VARYING vec4 v_color;
#endif
#if WALLS_IN_TURN
flat VARYING int v_is_near_wall;
#endif
#if STYLED
flat VARYING vec4 v_tint;
#endif
#if CUSTOM
VARYING vec4 v_custom;
#endif
#if TEMPORAL_AA
flat VARYING float v_untracked;
#endif
#if MOTION
VARYING vec3 v_clip;
VARYING vec3 v_previous_clip;
#endif
