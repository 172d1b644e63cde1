// Matrices as three rows each. The shader that includes this declares `palette`.

mat3x4 fetch_matrix(samplerBuffer rows, int at) {
    return mat3x4(texelFetch(rows, at), texelFetch(rows, at + 1), texelFetch(rows, at + 2));
}

mat3x4 blend_joints(int first, ivec4 joints, vec4 weights) {
    ivec4 at = 3 * (first + joints);
    return weights.x * fetch_matrix(palette, at.x) + weights.y * fetch_matrix(palette, at.y)
         + weights.z * fetch_matrix(palette, at.z) + weights.w * fetch_matrix(palette, at.w);
}
