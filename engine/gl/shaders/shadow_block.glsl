// As laid out in render/shadows.py.

struct ShadowTile {
    vec4 to_clip[4];  // Rows.
    vec4 rect;
    float texel;
    float siblings;
    float side;
    uint mask;
};

layout(std140) uniform Shadows {
    ivec4 sun_tile;
    ivec4 light_tile[MAX_LIGHTS / 4];
    ShadowTile tiles[MAX_TILES];
} shadows;

vec4 to_tile(int tile, vec3 position) {
    return vec4(position, 1.0) * mat4(
        shadows.tiles[tile].to_clip[0], shadows.tiles[tile].to_clip[1],
        shadows.tiles[tile].to_clip[2], shadows.tiles[tile].to_clip[3]);
}
