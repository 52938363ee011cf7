// A flare or a pool of light in two texels: its middle and radius, and its colour and strength.
// A pool has a negative radius.

const float LEAST_PIXELS = 3.0;
out vec2 place;
flat out vec4 paint;
flat out float whiteness;

void main() {
    int first = draw.x + 2 * record();
    vec4 ball = fetch(first);
    paint = fetch(first + 1) / vec4(255.0, 255.0, 255.0, 1.0);
    paint.a *= 1.0 - fog_at(ball.xyz, 1.0);
    place = vec2(2.0 * position.x - 1.0, position.y);
    whiteness = step(0.0, ball.w);
    if (ball.w < 0.0) {
        gl_Position = project(ball.xyz - ball.w * vec3(place, 0.0));
        return;
    }
    vec3 seen = seen_from_eye(ball.xyz);
    float radius = clamp(ball.w / seen.z, LEAST_PIXELS / right.w, 0.5 * picture.y / right.w) * seen.z;
    // It is brought nearer, so that what it lights up does not cut it.
    vec3 corner = (seen + vec3(place * radius, 0.0)) * max(1.0 - 0.5 * radius / seen.z, 0.6);
    gl_Position = is_spare() ? OUT_OF_SIGHT : clip_of(corner);
}

// FRAGMENT

in vec2 place;
flat in vec4 paint;
flat in float whiteness;

void main() {
    float heat = max(1.0 - length(place), 0.0);
    heat *= heat;
    vec3 light = min(heat * paint.rgb * (1.0 + whiteness) + 2.0 * whiteness * heat * heat, 1.0);
    result = vec4(light, whiteness * heat) * paint.a;
}
