// For the framebuffers of a host, which hold sRGB and do not convert it.

vec4 encoded(vec4 color) {
    vec3 curve = 1.055 * pow(color.rgb, vec3(1.0 / 2.4)) - 0.055;
    return vec4(mix(curve, color.rgb * 12.92, lessThan(color.rgb, vec3(0.0031308))), color.a);
}

vec4 decoded(vec4 color) {
    vec3 curve = pow((color.rgb + 0.055) / 1.055, vec3(2.4));
    return vec4(mix(curve, color.rgb / 12.92, lessThan(color.rgb, vec3(0.04045))), color.a);
}
