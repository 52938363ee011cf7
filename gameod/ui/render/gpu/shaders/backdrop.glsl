// The sky and the floor, wherever nothing else has been drawn. Their images are 0 and 1, and the
// mirror's picture is 2.

out vec2 screen;

void main() {
    screen = position.xy * 4.0 - 1.0;
    gl_Position = vec4(screen, 1.0, 1.0);
}

// FRAGMENT

const float TAU = 6.2831853;
in vec2 screen;

vec3 sky_at(vec3 ray, float blur) {
    if (picture.w == 0.0) return ground.rgb;
    vec2 size = vec2(textureSize(image0, 0));
    float up = ray.z / max(length(ray.xy), 1e-6) / picture.w;
    if (up >= 1.0) return zenith.rgb;
    float level = max(log2(size.x / (TAU * right.w)), 0.0) + blur;
    return textureLod(image0, vec2(-atan(ray.y, ray.x) / TAU, 1.0 - up), level).rgb;
}

vec3 mirrored(vec3 ray) {
    vec2 place = vec2(0.5, -0.5) * screen + 0.5;
    vec2 smear = vec2(0.0005, 0.004);
    vec4 things = textureLod(image2, place + smear, 0.0) + textureLod(image2, place - smear, 0.0)
        + textureLod(image2, place + smear * vec2(-1.0, 0.33), 0.0)
        + textureLod(image2, place - smear * vec2(-1.0, 0.33), 0.0);
    things /= 4.0;
    return things.rgb + 0.4 * (1.0 - things.a) * sky_at(ray * vec3(1.0, 1.0, -1.0), 3.0);
}

// A pixel covers a long strip of the floor, which is sampled in four parts to keep it sharp.
vec3 floor_texel(vec2 place, vec2 across, vec2 upwards) {
    vec2 part = upwards / 4.0;
    vec3 sum = vec3(0.0);
    for (float k = -1.5; k < 2.0; k += 1.0) {
        sum += textureGrad(image1, place + k * part, 0.8 * across, part).rgb;
    }
    return sum / 4.0;
}

void main() {
    vec2 pixel = 0.5 * screen * picture.xy / right.w;
    vec3 ray = normalize(forward.xyz + pixel.x * right.xyz - pixel.y * down.xyz);
    vec3 world = eye.xyz + ray * max(eye.z, 1e-3) / max(-ray.z, 1e-5);
    world.z = 0.0;
    vec2 across = dFdx(world.xy), upwards = dFdy(world.xy);
    if (ray.z >= 0.0) {
        vec3 sky = sky_at(ray, 0.0);
        // What is far brighter than the haze shines.
        result = vec4(sky, 0.5 * smoothstep(0.3, 0.6, sky.r - haze.r));
        return;
    }

    vec2 span = abs(across) + abs(upwards) + 1e-6;
    vec3 colour = floor_colour.rgb;
    if (floor_colour.w > 0.0) {
        vec2 scale = vec2(1.0, -1.0) / floor_colour.w;
        colour *= floor_texel(world.xy * scale, across * scale, upwards * scale);
    } else if (floor_grid.w > 0.0) {
        vec2 gap = abs(fract(world.xy / floor_grid.w + 0.5) - 0.5) * floor_grid.w;
        vec2 line = clamp(0.5 + 0.5 * max(down.w, 1.0) - gap / span, 0.0, 1.0);
        line *= 1.0 - smoothstep(0.1, 0.5, span / floor_grid.w);
        colour = mix(colour, floor_grid.rgb, max(line.x, line.y));
    }
    colour *= mix(shade.rgb, vec3(1.0), sunlight(world, vec3(0.0)));
    if (ground.w > 0.0) {
        float grazing = 1.0 + ray.z;
        colour += ground.w * (0.3 + 0.7 * grazing * grazing) * mirrored(ray);
    }
    vec2 inside = min(world.xy - floor_box.xy, floor_box.zw - world.xy) / span + 0.5;
    colour = mix(ground.rgb, colour, clamp(min(inside.x, inside.y), 0.0, 1.0));

    float fog = 0.0;
    if (ambient.w > 0.0) fog = fog_at(world, 0.0);
    else if (picture.w > 0.0) fog = pow(max(1.0 + 2.7 * ray.z / length(ray.xy), 0.0), 4.0);
    result = vec4(mix(colour, haze.rgb, fog), 0.0);
}
