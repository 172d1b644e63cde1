// The backdrop.

#include "blocks.glsl"
#include "sky.glsl"
#include "output.glsl"

void main() {
    vec2 clip = (gl_FragCoord.xy - view.corner) / view.size * 2.0 - 1.0;
    vec2 slope = clip * view.lens.xy + view.lens.zw;
    // Parallel rays would all meet one point of the sky.
    if (view.orthographic > 0.5) slope = clip * view.lens.xy / view.lens.y * 0.5;
    vec3 direction = normalize(view.right * slope.x + view.up * slope.y - view.backward);
    float spread = length(dFdy(direction));
    vec3 light = sky_light(direction, view.sky_blur, spread);
    float away = length(direction + lights.sun_direction.xyz);
    float disc = 1.0 - smoothstep(0.012 - spread, 0.012 + spread, away);
    float above = smoothstep(-0.01, 0.01, direction.y) * view.sun_disc * (1.0 - view.sky_blur);
    light += lights.sun_color.rgb * above * (12.0 * disc + 0.12 * exp(-14.0 * away));
    float clear = view.fog_density > 0.0 ? smoothstep(0.0, 0.25, direction.y) : 1.0;
    vec3 exposed = light * view.exposure;
    write_color(dithered(mix(view.fog_color, displayed(exposed), clear)), exposed * clear, 1.0, 1.0);
#if MOTION
    vec3 before = (view.previous_to_clip * vec4(direction, 0.0)).xyw;
    write_motion(vec3(clip, 1.0), before, 1.0);
#endif
}
