// How a mesh's fragment compares itself with planes that hold the depths of the whole view.

#if SCREEN_OCCLUSION
uniform sampler2D screen_occlusion;  // How open each point is, and its depth in metres.

// The plane may be smaller than the viewport, and has one sample a pixel. So of the four nearest
// texels, only those on this surface count.
float sf_openness(vec3 position) {
    float depth = dot(view.eye - position, view.backward);
    ivec2 size = textureSize(screen_occlusion, 0);
    float texel = 2.0 * view.lens.y / float(size.y) * (view.orthographic > 0.5 ? 1.0 : depth);
    float tolerance = 4.0 * (texel + fwidth(depth));
    vec2 place = (gl_FragCoord.xy - view.corner) / view.size * vec2(size) - 0.5;
    vec2 sums = vec2(1e-4);  // With no texel on this surface, it is open.
    for (int i = 0; i < 4; i++) {
        vec2 at = floor(place) + vec2(i & 1, i >> 1), near = 1.0 - abs(at - place);
        vec2 found = texelFetch(screen_occlusion, clamp(ivec2(at), ivec2(0), size - 1), 0).xy;
        float alike = max(1.0 - abs(found.y - depth) / tolerance, 0.0);
        sums += (near.x * near.y + 0.01) * alike * vec2(found.x, 1.0);
    }
    return sums.x / sums.y;
}
#endif

#if FOR_DEPTHS
// In metres along the camera's axis.
float sf_own_depth() {
    if (view.orthographic > 0.5) return mix(view.near_depth, view.far_depth, gl_FragCoord.z);
    return 1.0 / gl_FragCoord.w;
}
#endif

#if WHERE_SEEN
uniform sampler2D depths;

// The picture's depths were sampled at other points of each pixel than the mask's are. So a
// surface is hidden only if it is behind all that lies within a pixel of here.
bool sf_is_behind_the_picture() {
    vec2 pixel = floor(0.5 * gl_FragCoord.xy);  // The mask is twice the size.
    float furthest = 0.0;
    for (int i = 0; i < 9; i++) {
        vec2 at = clamp(pixel + vec2(i % 3 - 1, i / 3 - 1), vec2(0.0), view.size - 1.0);
        furthest = max(furthest, texelFetch(depths, ivec2(view.corner + at), 0).r);
    }
    // The slope allows for the bottom of a crease. Seen edge on it has no bound, and would show
    // through any wall, so it counts for no more than the depth of 16 pixels' widths.
    float scale = view.orthographic > 0.5 ? 1.0 / (view.far_depth - view.near_depth)
                                          : view.near_depth * gl_FragCoord.w;
    float pixel_depth = 2.0 * view.lens.y / view.size.y * scale;
    return gl_FragCoord.z > furthest + min(2.0 * fwidth(gl_FragCoord.z), 16.0 * pixel_depth) + 3e-7;
}
#endif
