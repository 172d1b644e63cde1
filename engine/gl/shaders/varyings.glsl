// What the mesh's vertex stage hands to its fragment stage. VARYING is `out` or `in`.

#if LIT
VARYING vec3 v_position;
VARYING vec3 v_normal;
flat VARYING uint v_mask;
#endif
#if HAS_TANGENTS
VARYING vec4 v_tangent;
#endif
#if HAS_UVS
VARYING vec4 v_uvs;  // Both sets.
#endif
#if HAS_COLORS
VARYING vec4 v_color;
#endif
#if MOTION
VARYING vec3 v_clip;
VARYING vec3 v_previous_clip;
#endif
