"""Paints a mesh as its glTF material says."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gameod.content.codecs.mesh.arrays import Floats
from gameod.content.codecs.shapes import Pixels
from gameod.content.importers.colour import from_linear, linear_to_srgb
from gameod.content.importers.formats.gltf.document import (
    Document,
    Json,
    Vertices,
    data_of,
    extension,
    normalized,
)
from gameod.content.importers.formats.parts import GLOWING, SourcePart, make_mesh, within_image

EMISSIVE_STRENGTH = "KHR_materials_emissive_strength"
SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"
TEXTURE_TRANSFORM = "KHR_texture_transform"
UNLIT = "KHR_materials_unlit"
WEBP = "EXT_texture_webp"
_REPEAT, _NEAREST = 10497, 9728
_DROPPED_MAPS = {
    "emissiveTexture": "emissive maps",
    "metallicRoughnessTexture": "metallic-roughness maps",
    "normalTexture": "normal maps",
    "occlusionTexture": "occlusion maps",
    "specularGlossinessTexture": "specular-glossiness maps",
}


class GltfMaterials:
    """The materials of one glTF file."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._source = document.source
        self._images: dict[int, Pixels | None] = {}
        self._cut_outs: dict[tuple[int, int], Pixels] = {}

    def part(
        self, primitive: Json, vertices: Vertices, positions: Floats, faces: NDArray[Any]
    ) -> SourcePart:
        material: Json = {}
        if "material" in primitive:
            material = self._document.item("materials", primitive["material"])
        model = extension(material, SPECULAR_GLOSSINESS)
        model = model or material.get("pbrMetallicRoughness", {})
        *rgb, alpha = model.get("baseColorFactor") or model.get("diffuseFactor") or [1] * 4
        reference = model.get("baseColorTexture") or model.get("diffuseTexture") or {}
        self._note_dropped(material | model)

        uv = _uv(vertices, reference)
        image = self._texture(reference["index"], uv) if reference else None
        colours = _colours(vertices)
        if material.get("alphaMode") != "BLEND":
            # OPAQUE is a mask that everything passes.
            cutoff = material.get("alphaCutoff", 0.5) if material.get("alphaMode") == "MASK" else 0
            if colours is not None:
                if cutoff and np.ptp(colours[:, 3]) > 0:
                    self._source.dropped.add("cut-outs by the alpha of vertex colours")
                alpha *= colours[:, 3].max()
                colours[:, 3] = 1
            if image is not None and alpha >= cutoff:
                image = self._cut_out(image, math.ceil(255 * cutoff / alpha) if cutoff else 0)
            alpha = float(alpha >= cutoff)

        glows = UNLIT in material.get("extensions", {})
        strength = extension(material, EMISSIVE_STRENGTH).get("emissiveStrength", 1)
        emitted = [strength * value for value in material.get("emissiveFactor", [0] * 3)]
        if max(emitted) > 0 and "emissiveTexture" not in material:
            if max(emitted) < GLOWING:
                self._source.dropped.add("faint emission")
            else:
                glows = True
                rgb = rgb if reference else [value / max(*emitted, 1) for value in emitted]
        return SourcePart(
            mesh=make_mesh(positions, faces, uv, colours),
            image=image,
            colour=from_linear(rgb[0], rgb[1], rgb[2], alpha),
            two_sided=bool(material.get("doubleSided")),
            glows=glows,
        )

    def _note_dropped(self, properties: Json) -> None:
        dropped = self._source.dropped
        dropped.update(name for key, name in _DROPPED_MAPS.items() if key in properties)
        if properties.get("metallicFactor", 0) > 0:
            dropped.add("metalness")

    def _cut_out(self, image: Pixels, least_alpha: int) -> Pixels:
        """Opaque from this alpha up, and clear below it. Equal results are one array."""
        key = id(image), least_alpha
        if key not in self._cut_outs:
            alpha = (image[..., 3] >= least_alpha) * np.uint8(255)
            same = np.array_equal(alpha, image[..., 3])
            self._cut_outs[key] = image if same else np.dstack([image[..., :3], alpha])
        return self._cut_outs[key]

    def _texture(self, index: int, uv: Floats | None) -> Pixels | None:
        texture = self._document.item("textures", index)
        if "sampler" in texture:
            self._note_sampler(self._document.item("samplers", texture["sampler"]), uv)
        number = extension(texture, WEBP).get("source", texture.get("source"))
        if number is None:
            self._source.warn(f"texture {index} is left out: export it as PNG, JPEG or WebP")
            return None
        if number not in self._images:
            self._images[number] = self._image(number)
        return self._images[number]

    def _note_sampler(self, sampler: Json, uv: Floats | None) -> None:
        if sampler.get("magFilter") == _NEAREST:
            self._source.dropped.add("the nearest filter of samplers")
        for axis, key in enumerate(("wrapS", "wrapT")):
            repeats = sampler.get(key, _REPEAT) == _REPEAT
            if not repeats and uv is not None and not within_image(uv[:, axis]):
                self._source.dropped.add("the clamping or mirroring of samplers (textures repeat)")

    def _image(self, number: int) -> Pixels | None:
        """glTF says that an image's own gamma and colour profile must be ignored."""
        image = self._document.item("images", number)
        label = image.get("name", f"image {number}")
        if "bufferView" in image:
            data = bytes(self._document.view(image["bufferView"]))
        elif image["uri"].startswith("data:"):
            data = data_of(image["uri"])
        else:
            return self._source.texture(self._document.file_name(image["uri"]), managed=False)
        return self._source.image(data, label, managed=False)


def _uv(vertices: Vertices, reference: Json) -> Floats | None:
    transform = extension(reference, TEXTURE_TRANSFORM)
    name = f"TEXCOORD_{transform.get('texCoord', reference.get('texCoord', 0))}"
    if name not in vertices:
        return None
    turn = transform.get("rotation", 0)
    cos, sin = math.cos(turn), math.sin(turn)
    scaled = vertices[name] * np.array(transform.get("scale", (1, 1)), np.float64)
    uv: Floats = scaled @ [[cos, -sin], [sin, cos]] + transform.get("offset", (0, 0))
    return uv


def _colours(vertices: Vertices) -> Floats | None:
    """RGBA in sRGB, from 0 to 1."""
    if "COLOR_0" not in vertices:
        return None
    linear = normalized(vertices["COLOR_0"])
    alpha = linear[:, 3] if linear.shape[1] > 3 else np.ones(len(linear))
    return np.column_stack([linear_to_srgb(linear[:, :3]), alpha])
