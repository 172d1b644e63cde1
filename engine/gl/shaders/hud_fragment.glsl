// Gives linear, premultiplied colour.

uniform sampler2D atlas;
#if IMAGES
uniform sampler2D images[IMAGES];
#endif

in vec2 place;
flat in vec4 source;
flat in vec4 color;
flat in vec4 border_color;  // For an image, its region, of which `source` may be a clipped part.
flat in vec4 style;  // The kind, the radius (half a line's width) and the border's width.

out vec4 out_color;

vec4 premultiplied(vec4 straight) {
    return vec4(straight.rgb * straight.a, straight.a);
}

vec4 box() {
    vec2 half_size = (source.zw - source.xy) / 2.0;
    float radius = min(style.y, min(half_size.x, half_size.y));
    vec2 past = abs(place - source.xy - half_size) - half_size + radius;
    float outside = length(max(past, 0.0)) + min(max(past.x, past.y), 0.0) - radius;
    float on_border = style.z > 0.0 ? clamp(outside + style.z + 0.5, 0.0, 1.0) : 0.0;
    vec4 border = premultiplied(border_color) * on_border;
    return (border + premultiplied(color) * (1.0 - border.a)) * clamp(0.5 - outside, 0.0, 1.0);
}

vec4 glyph() {
    float covered = textureLod(atlas, place / vec2(textureSize(atlas, 0)), 0.0).r;
    // Blended in linear light, dark letters would look thin and light ones bold.
    float lightness = sqrt(clamp(dot(color.rgb, vec3(0.2126, 0.7152, 0.0722)), 0.0, 1.0));
    float dark = 1.0 - pow(max(1.0 - covered, 0.0), 2.0);
    return premultiplied(color) * mix(dark, pow(covered, 1.4), lightness);
}

vec4 image(sampler2D picture, vec2 across, vec2 down) {
    // Half a texel in, so that no neighbour in a sheet bleeds into the region.
    vec2 texel = clamp(place, border_color.xy + 0.5, border_color.zw - 0.5);
    vec2 size = textureSize(picture, 0);
    return textureGrad(picture, texel / size, across / size, down / size) * premultiplied(color);
}

void main() {
    vec2 across = dFdx(place), down = dFdy(place);
    int kind = int(style.x);
    if (kind == BOX) out_color = box();
    else if (kind == GLYPH) out_color = glyph();
#pragma images
    else out_color = premultiplied(color) * clamp(style.y + 0.5 - abs(place.x), 0.0, 1.0);  // A line.
}
