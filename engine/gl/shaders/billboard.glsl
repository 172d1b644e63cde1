// BILLBOARD 1 faces the camera, 2 stays upright, and 3 takes its rotation in the camera's space.

const int UPSIDE_DOWN = -2;  // The first joint of a billboard with a negative Y scale and no skin.

// `axes` are the camera's right, up and backward.
mat3x4 turned_to_camera(mat3x4 placement, mat3 axes, bool is_upside_down) {
    mat3 linear = transpose(mat3(placement));
#if BILLBOARD == 2
    vec3 right = vec3(axes[0].x, 0.0, axes[0].z);
    right *= inversesqrt(max(dot(right, right), 1e-30));
    axes = mat3(right, vec3(0.0, 1.0, 0.0), vec3(-right.z, 0.0, right.x));
#endif
#if BILLBOARD != 3
    float y_sign = is_upside_down ? -1.0 : 1.0;
    float x_sign = determinant(linear) < 0.0 ? -y_sign : y_sign;  // So its winding is kept.
    float wide = x_sign * length(linear[0]), high = y_sign * length(linear[1]);
    linear = mat3(wide, 0.0, 0.0, 0.0, high, 0.0, 0.0, 0.0, length(linear[2]));
#endif
    mat3 rows = transpose(axes * linear);
    return mat3x4(rows[0], placement[0].w, rows[1], placement[1].w, rows[2], placement[2].w);
}
