// Copies a plane of the viewport's size into the viewport, whose corner is `origin`.

uniform sampler2D picture;
uniform ivec2 origin;

out vec4 out_color;

void main() {
    out_color = texelFetch(picture, ivec2(gl_FragCoord.xy) - origin, 0);
}
