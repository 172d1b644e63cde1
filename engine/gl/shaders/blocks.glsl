// The uniform blocks, as laid out in kernels/blocks.py.

layout(std140, row_major) uniform View {
    mat4 to_clip;
    mat4 previous_to_clip;
    vec3 right;
    vec3 up;
    vec3 backward;
    vec3 eye;
    float orthographic;
    vec4 lens;
    vec2 corner;  // Of the viewport, from GL's bottom left.
    vec2 size;
    vec3 fog_color;
    float fog_density;
    float fog_start;
    float sky_intensity;
    vec2 sky_turn;  // Cosine and sine.
    float sky_blur;
    float sun_disc;
    float exposure;
    float tonemap;
    float near_depth;
    float far_depth;
    float time;
    vec4 clip_plane;
    vec4 jitter;
    uvec4 light_grid[GRID_ROWS * GRID_COLUMNS];
} view;

layout(std140) uniform Lights {
    vec4 ambient;
    vec4 sun_direction;
    vec4 sun_color;
    vec4 eye;
    vec4 counts;
    vec4 punctual_position[MAX_LIGHTS];
    vec4 punctual_color[MAX_LIGHTS];
    vec4 punctual_direction[MAX_LIGHTS];
    vec4 punctual_params[MAX_LIGHTS];
    uvec4 sun_mask;
    uvec4 punctual_mask[MAX_LIGHTS / 4];
} lights;

const float SF_PI = 3.14159265359;

vec3 unit_vector(vec3 v) {
    return v * inversesqrt(max(dot(v, v), 1e-36));
}
