// Comes before both stages of every program. Colours stay in sRGB throughout, as in software.
// The alpha of the picture says how much each pixel glows.

// `uniforms.py` fills this, in the same order.
layout(std140) uniform Uniforms {
    vec4 eye;             // w: the near plane
    vec4 right;           // w: the focal length in pixels
    vec4 down;            // w: pixels to a unit of a line's width
    vec4 forward;         // w: the haze to a metre of depth
    vec4 picture;         // width, height, the glow's strength, the sky's top (0 for no sky)
    vec4 ambient;         // w: the metres at which the fog hides all (0 for a haze)
    vec4 haze;
    vec4 towards[4];      // each lamp
    vec4 lamps[4];
    vec4 shadow_rows[3];  // from the world to the shadow map, from -1 to 1
    vec4 shade;           // what a shadow leaves on the floor; w: metres to a texel (0 for none)
    vec4 focus;           // w: the radius that is cleared (0 for none)
    vec4 floor_box;
    vec4 floor_colour;    // multiplies the image, if there is one; w: its tile (0 for none)
    vec4 floor_grid;      // w: its step (0 for none)
    vec4 ground;          // w: the floor's gloss
    vec4 zenith;
};

uniform ivec2 draw;  // the first texel of the data; the variant, and four times the records
#define VARIANT (draw.y & 3)
const int MAIN = 0, MIRROR = 1, SHADOW = 2, FRONT = 3;
const float UNDERGROUND = -0.03;

vec3 to_shadow_map(vec3 world) {
    vec4 point = vec4(world, 1.0);
    return vec3(dot(shadow_rows[0], point), dot(shadow_rows[1], point), dot(shadow_rows[2], point));
}

float fog_at(vec3 world, float glows) {
    vec3 offset = world - eye.xyz;
    if (ambient.w > 0.0) return pow(min(length(offset) / ambient.w, 1.0), 2.5);
    float depth = dot(offset, forward.xyz) * forward.w;
    return (0.85 - 0.4 * glows) * (1.0 - exp(-depth * depth));
}
