// Writes a fragment, linear and premultiplied. The target encodes it as sRGB, after blending.

#include "tonemap.glsl"

layout(location = 0) out vec4 out_color;
#if MOTION
layout(location = 1) out vec4 out_motion;
#endif
#if GLOW
layout(location = GLOW_PLANE) out vec4 out_glow;
#endif

// `cover` is how much of what is behind it hides: its alpha, or 0 if it only adds light.
void write_color(vec3 shown, vec3 exposed, float alpha, float cover) {
    out_color = vec4(clamp(shown, 0.0, 1.0) * alpha, cover);
#if GLOW
    // Capped, or one stray pixel of a highlight would flash across the picture.
    exposed = clamp(exposed, 0.0, 65504.0);
    float most = max(exposed.r, max(exposed.g, exposed.b));
    vec3 excess = most > 1.0 ? exposed / most * min(most - 1.0, 64.0) : vec3(0.0);
    out_glow = vec4(excess * alpha, cover);
#endif
}

#if MOTION
// From clip x, y and w, now and in the frame before.
void write_motion(vec3 now, vec3 before, float cover) {
    vec2 moved = (now.xy / now.z - before.xy / before.z) * vec2(0.5, -0.5) * view.size;
    // Nothing is known of what was behind the eye, and what is mostly clear keeps what is behind it.
    bool real = before.z > 0.0 && dot(moved, moved) > 1e-6;
    // The bound keeps it finite in a plane of 16-bit floats.
    out_motion = vec4(real ? clamp(moved, -6e4, 6e4) : vec2(0.0), 0.0, 1.0) * step(0.5, cover);
}
#endif
