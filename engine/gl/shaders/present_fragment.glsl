// Copies the picture to a target that does no sRGB encoding of its own.

uniform sampler2D picture;
uniform ivec2 origin;

out vec4 out_color;

void main() {
    vec4 color = texelFetch(picture, ivec2(gl_FragCoord.xy) - origin, 0);
    vec3 curve = 1.055 * pow(color.rgb, vec3(1.0 / 2.4)) - 0.055;
    out_color = vec4(mix(curve, color.rgb * 12.92, lessThan(color.rgb, vec3(0.0031308))), color.a);
}
