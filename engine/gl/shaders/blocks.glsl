// The uniform blocks, as laid out in render/frame.py and render/lights.py.

layout(std140, row_major) uniform View {
    mat4 to_clip;
    mat4 previous_to_clip;
    vec4 backward;  // The camera's +Z; w is 1 if it is orthographic.
    vec4 look;      // Exposure, tone map, width, height.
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
