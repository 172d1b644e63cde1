// One instance is one quad of a Canvas. Positions are pixels from the top left.

uniform vec2 target_size;

in vec4 in_corners;
in vec4 in_source;
in vec4 in_color;
in vec4 in_border_color;
in vec4 in_style;

out vec2 place;  // A box: on the target. A line: across it. Otherwise: in the source's texels.
flat out vec4 source;
flat out vec4 color;
flat out vec4 border_color;
flat out vec4 style;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec2 pixel = mix(in_corners.xy, in_corners.zw, corner);
    int kind = int(in_style.x);
    place = kind == BOX ? pixel : mix(in_source.xy, in_source.zw, corner);
    if (kind == LINE) {
        vec2 along = in_corners.zw - in_corners.xy;
        vec2 across = vec2(-along.y, along.x) / max(length(along), 1e-6);
        place = vec2((corner.y * 2.0 - 1.0) * (in_style.y + 0.5));
        pixel = in_corners.xy + along * corner.x + across * place.x;
    }
    // An image has its whole region in place of a border, since a clip may have cut its source.
    source = kind >= FIRST_IMAGE ? in_border_color : in_source;
    color = in_color;
    border_color = in_border_color;
    style = in_style;
    gl_Position = vec4((pixel / target_size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
