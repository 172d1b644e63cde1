// glTF's metallic-roughness model under punctual lights (KHR_lights_punctual) and a sky.

#if SHADOWS
#include "shadows.glsl"
#endif
#if SKY
#include "sky.glsl"
#endif

// The light that leaves towards the eye for each lux that arrives from `to_light`.
vec3 reflected_light(Surface s, vec3 to_light) {
    float nl = dot(s.normal, to_light);
    if (nl <= 0.0) return vec3(0.0);
    vec3 sum = to_light + s.to_eye;
    vec3 halfway = sum * inversesqrt(max(dot(sum, sum), 1e-12));
    float nv = abs(dot(s.normal, s.to_eye));
    float nh = max(dot(s.normal, halfway), 0.0);
    // A perfect mirror would show a light of no size as nothing at all.
    float alpha = max(s.roughness * s.roughness, 0.002);
    float a2 = alpha * alpha;
    float spread = max(1.0 - nh * nh, 0.0) + nh * nh * a2;
    float distribution = a2 / (SF_PI * spread * spread);
    float visibility = 1.0 / ((nl + sqrt(a2 + (1.0 - a2) * nl * nl))
                            * (nv + sqrt(a2 + (1.0 - a2) * nv * nv)));
    float specular = distribution * visibility;
    float grazing = pow(clamp(1.0 - dot(s.to_eye, halfway), 0.0, 1.0), 5.0);
    vec3 dielectric = mix(s.color / SF_PI, vec3(specular), mix(0.04, 1.0, grazing));
    vec3 metal = specular * mix(s.color, vec3(1.0), grazing);
    return mix(dielectric, metal, s.metallic) * nl;
}

vec3 light_from(Surface s, vec3 to_light, int tile) {
    vec3 light = reflected_light(s, to_light);
#if SHADOWS
    if (light != vec3(0.0)) light *= unshadowed(tile, s.position, s.face_normal, to_light);
#endif
    return light;
}

vec3 punctual_light(Surface s, int i) {
    vec4 params = lights.punctual_params[i];
    vec3 travel = lights.punctual_direction[i].xyz;
    vec3 to_light = -travel;
    float share = 1.0;
    if (params.w < 1.5) {
        vec3 offset = lights.punctual_position[i].xyz - s.position;
        float squared = max(dot(offset, offset), 1e-8);
        to_light = offset * inversesqrt(squared);
        float spent = params.x > 0.0 ? squared / (params.x * params.x) : 0.0;
        share = clamp(1.0 - spent * spent, 0.0, 1.0) / squared;
        if (params.w > 0.5) {
            float cone = clamp((dot(travel, -to_light) - params.y) * params.z, 0.0, 1.0);
            share *= cone * cone;
        }
    }
    if (share <= 0.0) return vec3(0.0);
    int tile = -1;
#if SHADOWS
    tile = shadows.light_tile[i >> 2][i & 3];
#endif
    return share * lights.punctual_color[i].rgb * light_from(s, to_light, tile);
}

vec3 direct_light(Surface s) {
    vec3 total = vec3(0.0);
    if ((lights.sun_mask.x & s.mask) != 0u) {
        int tile = -1;
#if SHADOWS
        tile = shadows.sun_tile.x;
#endif
        total += lights.sun_color.rgb * light_from(s, -lights.sun_direction.xyz, tile);
    }
    const ivec2 cells = ivec2(GRID_COLUMNS, GRID_ROWS);
    ivec2 cell = min(ivec2((gl_FragCoord.xy - view.corner) / view.size * vec2(cells)), cells - 1);
    for (int word = 0; 32 * word < int(lights.counts.x); word++) {
        uint bits = view.light_grid[cell.y * GRID_COLUMNS + cell.x][word];
        for (; bits != 0u; bits &= bits - 1u) {
            // GLSL 3.30 has no findLSB, but a power of two shows it in its exponent.
            int i = 32 * word + (floatBitsToInt(float(bits & (~bits + 1u))) >> 23) - 127;
            if ((lights.punctual_mask[i >> 2][i & 3] & s.mask) != 0u) total += punctual_light(s, i);
        }
    }
    return total;
}

#if SKY
// The split sum, with Karis's fit of its two factors and Fdez-Aguera's light of further bounces,
// by which a white surface under an even sky loses none.
vec3 light_of_sky(Surface s) {
    float nv = clamp(dot(s.normal, s.to_eye), 0.0, 1.0);
    vec4 fit = s.roughness * vec4(-1.0, -0.0275, -0.572, 0.022) + vec4(1.0, 0.0425, 1.04, -0.04);
    float grazing = min(fit.x * fit.x, exp2(-9.28 * nv)) * fit.x + fit.y;
    vec2 factors = max(vec2(-1.04, 1.04) * grazing + fit.zw, 0.0);
    vec3 head_on = mix(vec3(0.04), min(s.color, 1.0), s.metallic);
    vec3 once = head_on * factors.x + factors.y, mean = head_on + (1.0 - head_on) / 21.0;
    float missed = 1.0 - factors.x - factors.y;
    vec3 again = once * mean * missed / (1.0 - mean * missed);
    vec3 diffuse = s.color * (1.0 - s.metallic) * (1.0 - once - again);
    // A rough lobe leans from the mirror direction towards the normal.
    vec3 peak = unit_vector(mix(reflect(-s.to_eye, s.normal), s.normal, s.roughness * s.roughness));
    vec3 around = sky_blurred(sky_place(s.normal), float(SKY_LEVELS - 1)) * view.sky_intensity;
    return once * sky_light(peak, s.roughness, length(fwidth(peak)) * 0.5) + (again + diffuse) * around;
}
#else
// Metal is black with nothing to mirror. So it gets a grey sky in proportion to the sun that
// reaches it, less what ambient light gives. With no tone map, values stay exactly glTF's.
vec3 light_of_sky(Surface s) {
    if (s.metallic <= 0.0 || view.tonemap < 0.5 || (lights.sun_mask.x & s.mask) == 0u) {
        return vec3(0.0);
    }
    float blur = s.roughness * s.roughness;
    float height = mix(reflect(-s.to_eye, s.normal), s.normal, blur).y;
    float share = mix(0.12, 0.6, smoothstep(-0.1 - blur, 0.1 + blur, height));
    // A rough metal already spreads the sun's own light over itself.
    vec3 sky = share * (1.0 - 0.75 * blur) * lights.sun_color.rgb / SF_PI;
    return s.metallic * s.color * max(sky - lights.ambient.rgb, 0.0);
}
#endif

// The light that a surface sends to the eye, before exposure.
vec3 shade(Surface s) {
    vec3 indirect = lights.ambient.rgb * s.color + light_of_sky(s);
    return direct_light(s) + indirect * s.occlusion + s.emission;
}
