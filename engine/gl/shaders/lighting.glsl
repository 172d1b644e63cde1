// glTF's metallic-roughness model under punctual lights (KHR_lights_punctual).

const float PI = 3.14159265359;

struct Surface {
    vec3 position;
    vec3 normal;
    vec3 to_eye;
    vec3 color;
    float metallic;
    float roughness;
    uint mask;
};

// The light that leaves towards the eye for each lux that arrives from `to_light`.
vec3 reflected(Surface s, vec3 to_light) {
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
    float distribution = a2 / (PI * spread * spread);
    float visibility = 1.0 / ((nl + sqrt(a2 + (1.0 - a2) * nl * nl))
                            * (nv + sqrt(a2 + (1.0 - a2) * nv * nv)));
    float specular = distribution * visibility;
    float grazing = pow(clamp(1.0 - dot(s.to_eye, halfway), 0.0, 1.0), 5.0);
    vec3 dielectric = mix(s.color / PI, vec3(specular), mix(0.04, 1.0, grazing));
    vec3 metal = specular * mix(s.color, vec3(1.0), grazing);
    return mix(dielectric, metal, s.metallic) * nl;
}

vec3 punctual(Surface s, int i) {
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
    return share * lights.punctual_color[i].rgb * reflected(s, to_light);
}

vec3 direct_light(Surface s) {
    vec3 total = vec3(0.0);
    if ((lights.sun_mask.x & s.mask) != 0u) {
        total += lights.sun_color.rgb * reflected(s, -lights.sun_direction.xyz);
    }
    for (int i = 0; i < int(lights.counts.x); i++) {
        if ((lights.punctual_mask[i >> 2][i & 3] & s.mask) != 0u) total += punctual(s, i);
    }
    return total;
}
