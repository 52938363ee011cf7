// The light that a wall throws on the floor, from the wall's own two texels.

out vec3 world;
out vec2 place;  // along and across the wall, in reaches of its light
flat out vec4 paint;  // w: its length, likewise

void main() {
    int first = draw.x + 2 * record();
    vec4 ends = fetch(first), colour_and_height = fetch(first + 1);
    float reach = 1.8 * colour_and_height.w;
    vec2 along = ends.zw - ends.xy;
    paint = vec4(colour_and_height.rgb / 255.0, length(along) / reach);
    along /= max(length(along), 1e-6);
    place = vec2(mix(-0.6, paint.w + 0.6, position.x), position.y);
    world = vec3(ends.xy + reach * (along * place.x + vec2(-along.y, along.x) * place.y), 0.0);
    gl_Position = project(world);
}

// FRAGMENT

in vec3 world;
in vec2 place;
flat in vec4 paint;

void main() {
    // The fading ends of two walls that meet add up to one.
    float along = smoothstep(-0.6, 0.6, place.x) - smoothstep(-0.6, 0.6, place.x - paint.w);
    float across = max(1.0 - abs(place.y), 0.0);
    float light = 0.24 * along * across * across * across;
    result = vec4(paint.rgb * light * (1.0 - fog_at(world, 0.0)), 0.0);
}
