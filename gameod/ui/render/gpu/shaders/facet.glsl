// A lit triangle in four texels: three corners, with the glow in the first's w, and a colour.

out vec3 world;
flat out vec3 normal;
flat out vec4 paint;

void main() {
    int first = draw.x + 4 * record();
    vec4 a = fetch(first);
    vec3 b = fetch(first + 1).xyz, c = fetch(first + 2).xyz;
    world = mat3(a.xyz, b, c) * position;
    normal = normalize(cross(b - a.xyz, c - a.xyz));
    paint = vec4(fetch(first + 3).rgb / 255.0, a.w);
    gl_Position = project(world);
}

// FRAGMENT

in vec3 world;
flat in vec3 normal;
flat in vec4 paint;

void main() {
#ifdef DEPTH_ONLY
    result = vec4(0.0);
#else
    if (world.z < UNDERGROUND && VARIANT != FRONT) discard;
    vec3 light = max(light_on(world, normal, sunlight(world, normal)), paint.w);
    result = fogged(paint.rgb * light, world, paint.w * paint.w * paint.w);
#endif
}
