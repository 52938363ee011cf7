"""Paints a mesh as its glTF material says."""

import math
from typing import NamedTuple

import numpy as np
from attrs import evolve

from gameod.content.codecs.mesh.arrays import Floats
from gameod.content.codecs.shapes import Mesh, Pixels
from gameod.content.importers.colour import emission, from_linear
from gameod.content.importers.formats.gltf.document import (
    Document,
    Json,
    Vertices,
    data_of,
    extension,
)
from gameod.content.importers.formats.parts import SourcePart
from gameod.content.pack.scene import AlphaMode, Sampler, Wrap

EMISSIVE_STRENGTH = "KHR_materials_emissive_strength"
SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"
TEXTURE_TRANSFORM = "KHR_texture_transform"
TRANSMISSION = "KHR_materials_transmission"
UNLIT = "KHR_materials_unlit"
WEBP = "EXT_texture_webp"
WRAPS = {10497: Wrap.REPEAT, 33071: Wrap.CLAMP, 33648: Wrap.MIRROR}
NEAREST, LINEAR = 9728, 9729
_MIN_FILTERS = NEAREST, LINEAR, 9984, 9985, 9986, 9987
_RED, _GREEN, _BLUE = range(3)
_DROPPED_MAPS = {
    "metallicRoughnessTexture": "metallic-roughness maps (their means are kept)",
    "normalTexture": "normal maps",
    "occlusionTexture": "occlusion maps",
    "specularGlossinessTexture": "specular-glossiness maps",
    "transmissionTexture": "transmission maps (their means are kept)",
}


class _Texture(NamedTuple):
    """An image, and how it is looked up."""

    image: Pixels | None = None
    sampler: Sampler = Sampler()


class GltfMaterials:
    """The materials of one glTF file."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._source = document.source
        self._images: dict[int, Pixels | None] = {}
        self._opaque: dict[int, Pixels] = {}

    def part(self, primitive: Json, vertices: Vertices, mesh: Mesh) -> SourcePart:
        material: Json = {}
        if "material" in primitive:
            material = self._document.item("materials", primitive["material"])
        glossy = extension(material, SPECULAR_GLOSSINESS)
        model = glossy or material.get("pbrMetallicRoughness", {})
        glass = extension(material, TRANSMISSION)
        properties = material | model | glass
        self._source.dropped.update(n for key, n in _DROPPED_MAPS.items() if key in properties)

        base = model.get("baseColorTexture") or model.get("diffuseTexture") or {}
        uv = _uv(vertices, base or material.get("emissiveTexture", {}))
        image, sampler = self._texture(base)
        shine = model.get("metallicRoughnessTexture", {})
        roughness = self._factor(model.get("roughnessFactor", 1), shine, _GREEN)
        metallic = self._factor(model.get("metallicFactor", 1), shine, _BLUE)
        red, green, blue, alpha = (
            model.get("baseColorFactor") or model.get("diffuseFactor") or [1] * 4
        )
        part = SourcePart(
            mesh=evolve(mesh, uv=None if uv is None else uv.reshape(len(mesh.positions), 2)),
            image=image,
            sampler=sampler,
            colour=from_linear(red, green, blue, alpha),
            two_sided=bool(material.get("doubleSided")),
            glows=UNLIT in material.get("extensions", {}),
            roughness=1 - _share(glossy.get("glossinessFactor", 1)) if glossy else roughness,
            metallic=0 if glossy else metallic,
            transmission=self._factor(
                glass.get("transmissionFactor", 0), glass.get("transmissionTexture", {}), _RED
            ),
        )
        return self._with_emission(self._with_alpha(part, material), material, vertices)

    def _with_alpha(self, part: SourcePart, material: Json) -> SourcePart:
        """Alpha that cannot show is set to 255, which costs nothing to send."""
        mode = AlphaMode.__members__.get(material.get("alphaMode", ""), AlphaMode.OPAQUE)
        part = evolve(part, alpha_mode=mode)
        if mode is AlphaMode.BLEND:
            return part
        image, colours = part.image, part.mesh.colours
        if mode is AlphaMode.MASK:
            part = evolve(part, alpha_cutoff=max(0, min(material.get("alphaCutoff", 0.5), 2)))
            layers = [layer[..., 3].min() / 255 for layer in (image, colours) if layer is not None]
            if math.prod(layers) * (part.colour & 255) / 255 < part.alpha_cutoff:
                return part
        if colours is not None:
            colours = colours | np.array([0, 0, 0, 255], np.uint8)
        mesh = evolve(part.mesh, colours=colours)
        return evolve(part, mesh=mesh, image=self._without_alpha(image), colour=part.colour | 255)

    def _with_emission(self, part: SourcePart, material: Json, vertices: Vertices) -> SourcePart:
        strength = extension(material, EMISSIVE_STRENGTH).get("emissiveStrength", 1)
        colour, strength = emission(np.multiply(material.get("emissiveFactor", [0] * 3), strength))
        if not colour or part.glows:
            return part
        reference = material.get("emissiveTexture", {})
        image, sampler = self._texture(reference)
        if reference and image is None:
            return part
        uv, base_uv = _uv(vertices, reference), part.mesh.uv
        comparable = reference and uv is not None and base_uv is not None
        if comparable and not np.array_equal(np.asarray(uv), np.asarray(base_uv), equal_nan=True):
            self._source.dropped.add("emissive maps with other UVs than the base colour's")
            return part
        return evolve(
            part,
            emissive=colour,
            emissive_strength=strength,
            emissive_image=self._without_alpha(image),
            emissive_sampler=sampler,
        )

    def _factor(self, factor: float, reference: Json, channel: int) -> float:
        """Times the mean of a channel of the map, if there is one."""
        image, _ = self._texture(reference)
        if image is None:
            return _share(factor)
        return round(_share(factor) * float(image[::4, ::4, channel].mean()) / 255, 3)

    def _without_alpha(self, image: Pixels | None) -> Pixels | None:
        """Equal results are one array."""
        if image is None:
            return None
        if id(image) not in self._opaque:
            opaque = image | np.array([0, 0, 0, 255], np.uint8)
            self._opaque[id(image)] = image if np.array_equal(opaque, image) else opaque
        return self._opaque[id(image)]

    def _texture(self, reference: Json) -> _Texture:
        if not reference:
            return _Texture()
        index = reference["index"]
        texture = self._document.item("textures", index)
        number = extension(texture, WEBP).get("source", texture.get("source"))
        if number is None:
            self._source.warn(f"texture {index} is left out: export it as PNG, JPEG or WebP")
            return _Texture()
        if number not in self._images:
            self._images[number] = self._image(number)
        given = self._document.item("samplers", texture["sampler"]) if "sampler" in texture else {}
        wrap_u, wrap_v = (WRAPS.get(given.get(key, 0), Wrap.REPEAT) for key in ("wrapS", "wrapT"))
        nearest = given.get("magFilter") == NEAREST
        min_filter = [given["minFilter"]] if given.get("minFilter") in _MIN_FILTERS else []
        return _Texture(self._images[number], Sampler(wrap_u, wrap_v, nearest, *min_filter))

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


def _share(factor: float) -> float:
    return float(np.nan_to_num(float(factor)).clip(0, 1))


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
