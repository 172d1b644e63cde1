// From scene light to display light. Both are linear.

// Khronos PBR Neutral: keeps colours as they are below a knee, then eases towards white.
vec3 neutral_tonemap(vec3 color) {
    const float knee = 0.76, room = 1.0 - knee;
    float least = min(color.r, min(color.g, color.b));
    color -= least < 0.08 ? least * (1.0 - 6.25 * least) : 0.04;
    float most = max(color.r, max(color.g, color.b));
    if (most <= knee) return color;
    float eased = 1.0 - room * room / (most - knee + room);
    return mix(vec3(eased), color * (eased / most), 1.0 / (0.15 * (most - eased) + 1.0));
}

// Stephen Hill's fit of the ACES reference transforms, with the usual gain of 1 / 0.6.
vec3 aces_tonemap(vec3 color) {
    const mat3 into = mat3(
        0.59719, 0.07600, 0.02840, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777);
    const mat3 back = mat3(
        1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602);
    vec3 v = into * color / 0.6;
    return back * ((v * (v + 0.0245786) - 0.000090537) / (v * (0.983729 * v + 0.432951) + 0.238081));
}

#if TONEMAP_AGX
// Troy Sobotka's AgX, with the primaries of Blender's version. It works in Rec. 2020, and `inset`
// includes the change from sRGB. The S-curve is Benjamin Wrensch's fit.
vec3 agx_tonemap(vec3 color) {
    const mat3 inset = mat3(
        0.54481, 0.14042, 0.08882, 0.37380, 0.75411, 0.17886, 0.08138, 0.10540, 0.73232);
    const mat3 outset = mat3(
        1.12710, -0.14133, -0.14133, -0.11061, 1.15782, -0.11061, -0.01649, -0.01649, 1.25194);
    const float darkest = -12.47393, stops = 16.5;
    vec3 x = clamp((log2(max(inset * color, 1e-10)) - darkest) / stops, 0.0, 1.0);
    vec3 curve = (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x;
    vec3 wide = pow(max(outset * (curve - 0.00232), 0.0), vec3(2.2));
    const mat3 to_srgb = mat3(
        1.6605, -0.1246, -0.0182, -0.5876, 1.1329, -0.1006, -0.0728, -0.0083, 1.1187);
    return to_srgb * wide;
}
#endif

vec3 displayed(vec3 exposed) {
    exposed = clamp(exposed, 0.0, 65504.0);
#if TONEMAP_AGX
    return clamp(agx_tonemap(exposed), 0.0, 1.0);
#else
    if (view.tonemap > 1.5) return clamp(aces_tonemap(exposed), 0.0, 1.0);
    return view.tonemap > 0.5 ? neutral_tonemap(exposed) : min(exposed, 1.0);
#endif
}

// Hides the bands of a slow gradient. The noise is under half a step of an sRGB byte, so a colour
// that is a whole byte stays that byte.
vec3 dithered(vec3 shown) {
    float noise = fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715))));
    return shown + (noise - 0.5) * (0.7 / 255.0) * pow(max(shown, 0.0031), vec3(0.583)) * 2.27;
}
