// Comes before every fragment shader.

uniform sampler2D image0, image1, image2;
uniform sampler2DShadow shadow_map;
out vec4 result;

// How much of the first lamp's light arrives.
float sunlight(vec3 world, vec3 normal) {
    if (shade.w == 0.0) return 1.0;
    vec3 place = to_shadow_map(world + (normal * 2.0 + towards[0].xyz) * shade.w);
    float edge = smoothstep(0.8, 1.0, length(place.xy));
    if (edge >= 1.0) return 1.0;
    place = place * 0.5 + 0.5;
    vec3 texel = vec3(1.0 / vec2(textureSize(shadow_map, 0)), 0.0);
    float lit = textureLod(shadow_map, place + texel * vec3(-0.4, -1.0, 0.0), 0.0)
        + textureLod(shadow_map, place + texel * vec3(1.0, -0.4, 0.0), 0.0)
        + textureLod(shadow_map, place + texel * vec3(0.4, 1.0, 0.0), 0.0)
        + textureLod(shadow_map, place + texel * vec3(-1.0, 0.4, 0.0), 0.0);
    return mix(lit / 4.0, 1.0, edge);
}

vec3 light_on(vec3 world, vec3 normal, float sun) {
    // Less of the sky is seen from under something, and from the foot of a wall.
    float foot = (1.0 - smoothstep(0.0, 1.2, world.z)) * (1.0 - max(normal.z, 0.0));
    vec3 light = ambient.rgb * (1.0 + 0.12 * normal.z - 0.22 * foot);
    for (int k = 0; k < 4; k++) {
        light += lamps[k].rgb * max(dot(normal, towards[k].xyz), 0.0) * (k == 0 ? sun : 1.0);
    }
    return min(light, 1.0);
}

// Of something opaque. The floor mirrors less of what is high above it.
vec4 fogged(vec3 colour, vec3 world, float glows) {
    float fog = fog_at(world, glows);
    colour = mix(colour, haze.rgb, fog);
    if (VARIANT == MIRROR) return vec4(colour * (0.4 + 0.6 * exp(-0.7 * world.z)), 1.0);
    return vec4(colour, glows * (1.0 - fog));
}
