// A copy of a part of a model: three texels of its matrix, and five of its paint.

layout(location = 1) in vec3 normal;
layout(location = 3) in vec4 colour;
layout(location = 4) in vec4 joints;
layout(location = 5) in vec4 weights;
out vec3 world, world_normal;
centroid out vec2 place;
centroid out vec4 tint;
flat out vec4 sheen_and_glows, emissive_and_cutoff, finish;
flat out ivec2 own_and_mirrored_uv;

mat3x4 rows_at(int texel) {
    return mat3x4(fetch(texel), fetch(texel + 1), fetch(texel + 2));
}

// By the cofactors, which stay right under uneven scaling.
vec3 turned(vec3 direction, mat3x4 rows) {
    vec3 a = rows[0].xyz, b = rows[1].xyz, c = rows[2].xyz;
    float size = max(max(length(a), length(b)), max(length(c), 1e-18));
    a /= size;
    b /= size;
    c /= size;
    return direction * mat3(cross(b, c), cross(c, a), cross(a, b));
}

void main() {
    int first = draw.x + 8 * gl_InstanceID;
    vec4 skin = fetch(first + 6);
    vec3 point = position, facing = normal;
    if (skin.y > 0.0 && weights != vec4(0.0)) {
        ivec4 texels = int(skin.x) + 3 * ivec4(min(joints, skin.y - 1.0));
        mat3x4 pose = weights.x * rows_at(texels.x) + weights.y * rows_at(texels.y)
            + weights.z * rows_at(texels.z) + weights.w * rows_at(texels.w);
        point = vec4(point, 1.0) * pose;
        facing = turned(facing, pose);
    }
    mat3x4 rows = rows_at(first);
    world = vec4(point, 1.0) * rows;
    world_normal = turned(facing, rows);
    world_normal /= max(length(world_normal), 1e-18);
    place = uv;
    tint = colour * fetch(first + 3);
    sheen_and_glows = fetch(first + 4);
    emissive_and_cutoff = fetch(first + 5);
    own_and_mirrored_uv = ivec2(skin.zw);
    finish = fetch(first + 7);  // roughness, metallic, blended, flash
    gl_Position = project(world);
}

// FRAGMENT

in vec3 world, world_normal;
centroid in vec2 place;
centroid in vec4 tint;
flat in vec4 sheen_and_glows, emissive_and_cutoff, finish;
flat in ivec2 own_and_mirrored_uv;

vec2 wrapped(int mirrored) {
    vec2 folded = 1.0 - abs(mod(place, 2.0) - 1.0);
    return mix(place, folded, bvec2(mirrored & 1, mirrored & 2));
}

// Whether this lies in the cone from the eye to around the focus, and above it.
bool hides_focus() {
    vec3 sight = focus.xyz - eye.xyz, offset = world - eye.xyz;
    float share = dot(offset, sight) / dot(sight, sight);
    float aside = length(offset - share * sight);
    float beyond = 1.0 + focus.w / length(sight);
    return share < (world.z > focus.z + 2.0 ? beyond : 1.0) && world.z > focus.z
        && aside < focus.w * share;
}

// The lamps' highlights, and a plain sky in the surface.
vec3 gloss_of(vec3 base, vec3 normal, vec3 back, float sun) {
    float smoothness = 1.0 - finish.x;
    float power = exp2(2.0 + 8.0 * smoothness);
    vec3 reflectance = mix(vec3(0.2), base, finish.y);
    vec3 highlights = vec3(0.0);
    for (int k = 0; k < 4; k++) {
        float aligned = max(dot(normal, normalize(towards[k].xyz + back)), 0.0);
        float facing = smoothstep(0.0, 0.2, dot(normal, towards[k].xyz));
        highlights += lamps[k].rgb * pow(aligned, power) * facing * (k == 0 ? sun : 1.0);
    }
    float up = reflect(-back, normal).z;
    vec3 sky = mix(haze.rgb, up > 0.0 ? zenith.rgb : 0.3 * haze.rgb, sqrt(abs(up)));
    float grazing = pow(1.0 - clamp(dot(normal, back), 0.0, 1.0), 4.0);
    vec3 mirrored = sky * mix(0.4 * reflectance, vec3(0.7), grazing);
    return smoothness * (4.0 * smoothness * highlights * reflectance + mirrored);
}

void main() {
    vec4 texel = texture(image0, wrapped(own_and_mirrored_uv.y), -0.5);
    vec4 base = texel * tint;
#ifdef DEPTH_ONLY
    if (base.a < emissive_and_cutoff.w) discard;
    result = vec4(0.0);
#else
    vec3 emissive = emissive_and_cutoff.rgb * texture(image1, wrapped(own_and_mirrored_uv.y >> 2)).rgb;
    vec3 offset = world - eye.xyz;
    vec3 face = normalize(cross(dFdx(offset), dFdy(offset)));
    if (base.a < emissive_and_cutoff.w || world.z < UNDERGROUND) discard;
    // What lies past the fog would show against the sky, if it happened to have been chosen.
    if (ambient.w > 0.0 && own_and_mirrored_uv.x == 0 && length(offset) > ambient.w) discard;
    if (focus.w > 0.0 && own_and_mirrored_uv.x == 0 && VARIANT == MAIN && hides_focus()) discard;

    vec3 back = normalize((VARIANT == MIRROR ? eye.xyz * vec3(1.0, 1.0, -1.0) : eye.xyz) - world);
    face = faceforward(face, -back, face);
    vec3 normal = face;
    if (dot(world_normal, world_normal) > 1e-4) {
        normal = normalize(faceforward(world_normal, -face, world_normal));
    }
    float sun = sunlight(world, face);
    float glows = sheen_and_glows.w;
    // A smooth metal shows the lamps only as highlights.
    vec3 light = mix(light_on(world, normal, sun), ambient.rgb, finish.y * (1.0 - finish.x));
    vec3 colour = (base.rgb + sheen_and_glows.rgb) * max(light, glows);
    vec3 gloss = finish.x < 1.0 && glows < 1.0 ? gloss_of(base.rgb, normal, back, sun) : vec3(0.0);
    // Light adds up in linear space, for which squares are near enough.
    colour = sqrt(colour * colour + emissive * emissive) + gloss;
    colour = mix(min(colour, 1.0), vec3(1.0), finish.w);
    glows = min(max(glows, max(emissive.r, max(emissive.g, emissive.b))) + finish.w, 1.0);
    result = fogged(colour, world, glows);
    if (finish.z > 0.0) result = vec4(result.rgb * base.a + gloss * (1.0 - base.a), base.a);
#endif
}
