// What a camera sensor sees of a surface: diffuse light, its depth and which item it is.

in vec3 v_position;
in vec3 v_normal;
in vec4 v_uvs;
in vec4 v_color;
in float v_depth;
flat in vec3 v_tint;
flat in ivec2 v_item;

uniform vec4 color;
uniform vec3 emission;
uniform float cutoff;
uniform sampler2D color_map;
uniform sampler2D emissive_map;
uniform vec4 map_rows[4];  // Two for each map: (u, v, 1) to its coordinates, and in w its UV set.
uniform vec3 above;        // The light from all around that a surface gets if it faces up.
uniform vec3 below;
uniform isamplerBuffer lights;  // As SENSED_LIGHT.
uniform int light_count;

layout(location = 0) out vec4 out_color;
layout(location = 1) out vec2 out_place;  // The depth, and one more than the item's number.

vec4 read_map(sampler2D map, int first_row) {
    vec4 across = map_rows[first_row], down = map_rows[first_row + 1];
    vec3 uv = vec3(across.w > 0.5 ? v_uvs.zw : v_uvs.xy, 1.0);
    return texture(map, vec2(dot(across.xyz, uv), dot(down.xyz, uv)));
}

// In lux, after KHR_lights_punctual.
vec3 light_on(vec3 normal, int light) {
    ivec4 head = texelFetch(lights, 4 * light);
    if ((head.w & v_item.y) == 0) return vec3(0.0);
    vec3 place = intBitsToFloat(texelFetch(lights, 4 * light + 1).xyz);
    vec3 travel = intBitsToFloat(texelFetch(lights, 4 * light + 2).xyz), way = travel;
    vec4 params = intBitsToFloat(texelFetch(lights, 4 * light + 3));
    float share = 1.0;
    if (params.w < 1.5) {
        way = v_position - place;
        float squared = max(dot(way, way), 1e-8);
        way *= inversesqrt(squared);
        float spent = params.x > 0.0 ? squared / (params.x * params.x) : 0.0;
        float cone = params.w > 0.5 ? clamp((dot(travel, way) - params.y) * params.z, 0.0, 1.0) : 1.0;
        share = max(1.0 - spent * spent, 0.0) * cone * cone / squared;
    }
    return intBitsToFloat(head.xyz) * share * max(-dot(normal, way), 0.0);
}

vec3 lit(vec3 surface) {
#if FLAT
    vec3 normal = cross(dFdy(v_position), dFdx(v_position));
#else
    vec3 normal = gl_FrontFacing ? v_normal : -v_normal;
#endif
    normal *= inversesqrt(max(dot(normal, normal), 1e-36));
    vec3 direct = vec3(0.0), glow = emission * v_tint;
    for (int light = 0; light < light_count; light++) direct += light_on(normal, light);
#if EMISSIVE_MAP
    glow *= read_map(emissive_map, 2).rgb;
#endif
    return surface * (direct / 3.14159265 + mix(below, above, 0.5 + 0.5 * normal.y)) + glow;
}

void main() {
    vec4 surface = color * v_color;
#if COLOR_MAP
    surface *= read_map(color_map, 0);
#endif
#if LIT
    surface.rgb = lit(surface.rgb);
#endif
    out_color = vec4(clamp(surface.rgb, 0.0, 1.0), 1.0);
    out_place = vec2(v_depth, v_item.x + 1);
#if CUT
    if (surface.a < cutoff) discard;
#endif
}
