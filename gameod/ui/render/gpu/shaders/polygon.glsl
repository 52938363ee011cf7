// An unlit triangle in four texels: three corners, and a colour with its opacity, or -1 to add it.

out vec3 world;
flat out vec4 paint;

void main() {
    int first = draw.x + 4 * record();
    world = mat3(fetch(first).xyz, fetch(first + 1).xyz, fetch(first + 2).xyz) * position;
    paint = fetch(first + 3) / vec4(255.0, 255.0, 255.0, 1.0);
    gl_Position = project(world);
}

// FRAGMENT

in vec3 world;
flat in vec4 paint;

void main() {
    float fog = fog_at(world, 0.0);
    if (paint.a < 0.0) result = vec4(paint.rgb * (1.0 - fog), 0.0);
    else result = vec4(mix(paint.rgb, haze.rgb, fog), 1.0) * paint.a;
}
