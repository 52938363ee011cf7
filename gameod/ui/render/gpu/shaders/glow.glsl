// Steps over the whole picture, which make its glow. The variant says which.

out vec2 place;

void main() {
    place = position.xy * 2.0;
    gl_Position = vec4(place * 2.0 - 1.0, 0.0, 1.0);
}

// FRAGMENT

const int EXTRACT = 0, SHRINK = 1, ENLARGE = 2, COMBINE = 3;
in vec2 place;

vec4 tap(vec2 texels) {
    vec4 texel = textureLod(image0, place + texels / vec2(textureSize(image0, 0)), 0.0);
    if (VARIANT != EXTRACT) return texel;
    return texel * texel.a * max(texel.r, max(texel.g, texel.b));
}

void main() {
    if (VARIANT == COMBINE) {
        vec3 sharp = textureLod(image0, place, 0.0).rgb;
        vec3 glow = min(picture.z * textureLod(image1, place, 0.0).rgb * 1.6, 1.0);
        // A little noise hides the steps of dark gradients.
        float noise = fract(52.9829 * fract(dot(gl_FragCoord.xy, vec2(0.06711, 0.00584)))) - 0.5;
        result = vec4(sharp + glow * (1.0 - 0.8 * sharp) + noise * picture.z / 255.0, 1.0);
        return;
    }
    float reach = VARIANT == ENLARGE ? 0.8 : 1.0;
    vec4 mean = (tap(vec2(reach)) + tap(vec2(-reach)) + tap(vec2(reach, -reach))
        + tap(vec2(-reach, reach))) / 4.0;
    // An enlarged level is mixed into the next finer one.
    result = VARIANT == ENLARGE ? vec4(mean.rgb, 1.0) * 0.62 : mean;
}
