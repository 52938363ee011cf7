// A wall in two texels: the x and y of its ends, and its colour and height.
// `position` is the share along it, the side from -1 to 1, and the share of its height.

const float HALF_THICKNESS = 0.06, LEAST_HALF_PIXELS = 0.6;
centroid out vec3 world;
flat out vec4 paint;
flat out float turn;

void main() {
    int first = draw.x + 2 * record();
    vec4 ends = fetch(first);
    paint = fetch(first + 1) / vec4(255.0, 255.0, 255.0, 1.0);
    vec2 along = ends.zw - ends.xy;
    along /= max(length(along), 1e-6);
    world = vec3(mix(ends.xy, ends.zw, position.x), position.z * paint.w);
    float depth = dot(world - eye.xyz, forward.xyz);
    float side = max(HALF_THICKNESS, LEAST_HALF_PIXELS * depth / right.w);
    world.xy += side * (along * (2.0 * position.x - 1.0) + vec2(-along.y, along.x) * position.y);
    turn = 0.8 + 0.2 * along.x * along.x;
    gl_Position = project(world);
}

// FRAGMENT

centroid in vec3 world;
flat in vec4 paint;
flat in float turn;

void main() {
    float level = clamp(world.z / paint.w, 0.0, 1.0);
    float pixel = min(length(world - eye.xyz) / (right.w * paint.w), 0.4);
    float crown = smoothstep(0.94 - 1.5 * pixel, 0.95 - 0.5 * pixel, level);
    float foot = 1.0 - smoothstep(0.0, 0.1 + pixel, level);
    float shine = turn * (0.34 + 0.26 * level + 0.3 * level * level * level) + 0.35 * foot;
    vec3 colour = mix(paint.rgb * shine, min(paint.rgb * 0.75 + 0.4, 1.0), crown);
    result = fogged(colour, world, 1.0);
    if (VARIANT != MIRROR) result.a *= 0.6 + 0.4 * crown;
}
