// Comes before every vertex shader.

layout(location = 0) in vec3 position;
layout(location = 2) in vec2 uv;
uniform sampler2D data;
const vec4 OUT_OF_SIGHT = vec4(2.0, 2.0, 2.0, 1.0);

// Tiny instances are slow to draw, so a mesh of the game's shapes has 64 copies, numbered in `uv`.
int record() {
    return min(64 * gl_InstanceID + int(uv.x), (draw.y >> 2) - 1);
}

// The last instance has more copies than there are records left.
bool is_spare() {
    return draw.y >= 4 && 64 * gl_InstanceID + int(uv.x) >= draw.y >> 2;
}

vec4 fetch(int texel) {
    return texelFetch(data, ivec2(texel & 1023, texel >> 10), 0);
}

// To the right, upwards and ahead of the eye.
vec3 seen_from_eye(vec3 world) {
    vec3 offset = world - eye.xyz;
    return vec3(dot(offset, right.xyz), -dot(offset, down.xyz), dot(offset, forward.xyz));
}

// There is no far plane.
vec4 clip_of(vec3 seen) {
    return vec4(seen.xy * 2.0 * right.w / picture.xy, seen.z - 2.0 * eye.w, seen.z);
}

vec4 project(vec3 world) {
    if (is_spare()) return OUT_OF_SIGHT;
    if (VARIANT == SHADOW) return vec4(to_shadow_map(world), 1.0);
    if (VARIANT == MIRROR) {
        // The mirror's picture is upside down, so that its triangles keep their winding.
        return clip_of(seen_from_eye(world * vec3(1.0, 1.0, -1.0))) * vec4(1.0, -1.0, 1.0, 1.0);
    }
    vec4 clip = clip_of(seen_from_eye(world));
    if (VARIANT == FRONT) clip.z = mix(-clip.w, clip.z, 0.02);
    return clip;
}
