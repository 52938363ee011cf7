// A line or a beam in three texels: its start and its width, its end and its radius, and its colour
// and glow. A line has only a width, and a beam only a radius.

out vec3 world;
out float across;
flat out vec4 paint;
flat out float radius;

void main() {
    int first = draw.x + 3 * record();
    vec4 start = fetch(first), end = fetch(first + 1);
    paint = min(fetch(first + 2) / vec4(255.0, 255.0, 255.0, 1.0), 1.0);
    radius = end.w;
    vec3 a = seen_from_eye(start.xyz), b = seen_from_eye(end.xyz);
    float near = 1.01 * eye.w;
    float crossing = (near - a.z) / (a.z == b.z ? 1.0 : b.z - a.z);
    vec2 shares = vec2(a.z < near ? crossing : 0.0, b.z < near ? crossing : 1.0);
    vec4 head = clip_of(mix(a, b, shares.x)), tail = clip_of(mix(a, b, shares.y));
    vec2 along = (tail.xy / tail.w - head.xy / head.w) * picture.xy;
    along = length(along) > 1e-6 ? normalize(along) : vec2(1.0, 0.0);

    vec4 clip = position.x > 0.5 ? tail : head;
    float beam_pixels = min(3.0 * radius * right.w / clip.w, picture.y / 12.0);
    float pixels = radius > 0.0 ? max(beam_pixels, 2.5) : max(start.w * down.w, 1.0);
    vec2 shift = vec2(-along.y, along.x) * position.y;
    if (radius == 0.0) shift += along * (2.0 * position.x - 1.0);
    clip.xy += shift * pixels / picture.xy * clip.w;
    world = mix(start.xyz, end.xyz, mix(shares.x, shares.y, position.x));
    across = position.y;
    gl_Position = max(a.z, b.z) < near || is_spare() ? OUT_OF_SIGHT : clip;
}

// FRAGMENT

in vec3 world;
in float across;
flat in vec4 paint;
flat in float radius;

void main() {
    if (radius == 0.0) {
        result = fogged(paint.rgb, world, 1.0) * vec4(1.0, 1.0, 1.0, paint.a);
        return;
    }
    float cover = 1.0 - smoothstep(0.45, 1.0, abs(across));
    float core = 1.0 - smoothstep(0.1, 0.45, abs(across));
    result = vec4(mix(paint.rgb, vec3(1.0), core), 1.0) * cover;
}
