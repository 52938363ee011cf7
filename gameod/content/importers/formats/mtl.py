"""Reads Wavefront MTL, and paints a mesh as one of its materials says."""

import re
from pathlib import Path

import numpy as np
from attrs import evolve, frozen
from PIL import Image

from gameod.content.codecs.shapes import Mesh, Pixels
from gameod.content.importers.colour import emission, from_linear
from gameod.content.importers.formats.parts import SourcePart
from gameod.content.importers.formats.source import Refusal, Source
from gameod.content.importers.formats.wavefront import (
    name_in,
    statements,
    without_comment,
    words_in,
)
from gameod.content.pack.scene import Sampler, Wrap

_OPTION = re.compile(
    r"-(?P<numeric>[ost]|mm)(?P<numbers>(?:\s+[-+]?[.\d][-+.\de]*(?=\s)){1,3})\s+"
    r"|-(?P<other>[a-z]+)\s+(?P<word>\S+)\s+",
    re.IGNORECASE,
)
_CHANNELS = {"r": 0, "g": 1, "b": 2, "m": 3}
"""What -imfchan may choose, besides luminance."""
_READ = {"newmtl", "kd", "ke", "d", "tr", "map_kd", "map_d", "map_ke"}
_LIGHTING = {"ka", "ks", "ns", "ni", "tf", "illum", "sharpness", "km", "map_ka"}
_LIGHTING |= {"pr", "pm", "ps", "pc", "pcr", "aniso", "anisor"}
"""Exporters write these for every material, whether or not the artist set them."""
_DROPPED = {
    "bump": "bump maps",
    "map_bump": "bump maps",
    "norm": "normal maps",
    "map_ks": "specular maps",
    "map_ns": "specular maps",
}


@frozen
class _Material:
    """One material's statements, as the file has them."""

    file: Path
    values: dict[str, str]
    """What follows each keyword."""


@frozen(eq=False)
class _Map:
    """A texture, with the options of the statement that names it."""

    pixels: Pixels
    options: dict[str, list[str]]

    def pair(self, option: str, default: float) -> tuple[float, float]:
        """An option's values for u and v."""
        u, v, *_ = *map(float, self.options.get(option, ())), default, default
        return u, v

    @property
    def placing(self) -> tuple[tuple[float, float], tuple[float, float]]:
        """Its scale and its offset."""
        return self.pair("s", 1), self.pair("o", 0)

    @property
    def sampler(self) -> Sampler:
        wrap = Wrap.CLAMP if self.options.get("clamp") == ["on"] else Wrap.REPEAT
        return Sampler(wrap_u=wrap, wrap_v=wrap)


class MtlMaterials:
    """The materials that one OBJ file names."""

    def __init__(self, source: Source, libraries: list[str]) -> None:
        """`libraries` are what follows each `mtllib`."""
        self._source = source
        self._materials: dict[str, _Material] = {}
        self._any_library = False
        self._cut_outs: dict[tuple[int, int, str], Pixels] = {}
        for library in dict.fromkeys(libraries):
            several = re.split(r"(?<=\.mtl)\s+", without_comment(library), flags=re.IGNORECASE)
            for name in [library] if source.exists(library) else several:
                self._read_library(name)

    def part(self, mesh: Mesh, name: str) -> SourcePart:
        if name not in self._materials:
            if name and self._any_library:
                self._source.warn(f"the material {name!r} is in none of its MTL files")
            return SourcePart(mesh)
        material = self._materials[name]
        for keyword in material.values.keys() - _READ - _LIGHTING:
            self._source.dropped.add(_DROPPED.get(keyword, f"the MTL statement {keyword[:20]!r}"))

        diffuse, opacity = self._map(material, "map_kd"), self._map(material, "map_d")
        image = diffuse.pixels if diffuse else None
        if opacity:
            image = self._cut_out(diffuse, opacity)
        emissive = self._map(material, "map_ke")
        if texture := diffuse or opacity or emissive:
            mesh = self._placed(mesh, texture)

        # Exporters leave any Kd beside a texture, black included.
        red, green, blue = [1.0] * 3 if diffuse else self._numbers(material, "kd", 1)
        # Exporters disagree on which way Tr runs, and none means a surface to be wholly invisible.
        alpha = self._numbers(material, "d", 1 - self._numbers(material, "tr", 0)[0] or 1)[0]
        sampler = texture.sampler if texture else Sampler()
        part = SourcePart(mesh, image, from_linear(red, green, blue, alpha), sampler=sampler)
        if "map_ke" not in material.values:
            colour, strength = emission(self._numbers(material, "ke", 0))
            return evolve(part, emissive=colour, emissive_strength=strength)
        if not (emissive and texture):
            return part
        if emissive.placing != texture.placing:
            self._source.dropped.add("the scale and offset of map_Ke, apart from map_Kd's")
        return evolve(
            part,
            emissive=0xFFFFFF,
            emissive_image=emissive.pixels,
            emissive_sampler=emissive.sampler,
        )

    def _read_library(self, name: str) -> None:
        try:
            path = self._source.find(name)
        except Refusal as refusal:
            self._source.warn(f"the material file {name!r} {refusal}")
            return
        values: dict[str, str] = {}
        try:
            for _, keyword, rest in statements(self._source.read(path)):
                if keyword == "newmtl":
                    values = {}
                    self._materials[name_in(rest)] = _Material(path, values)
                values[keyword] = rest
            self._any_library = True
        except (OSError, Refusal) as error:
            self._source.warn(f"the material file {name!r} is left out: {error}")

    def _numbers(self, material: _Material, keyword: str, default: float) -> list[float]:
        """Three of them. One stands for all three."""
        text = material.values.get(keyword, "")
        try:
            numbers = [float(word) for word in words_in(text)] or [default]
        except ValueError:
            self._source.warn(f"{keyword} {text!r} in {material.file.name} is not numbers")
            numbers = [default]
        return (numbers * 3)[:3]

    def _map(self, material: _Material, keyword: str) -> _Map | None:
        if not (name := material.values.get(keyword)):
            return None
        options = {}
        if not self._source.exists(name, material.file):
            while found := _OPTION.match(name):
                option = found["numeric"] or found["other"]
                options[option.lower()] = (found["numbers"] or found["word"]).lower().split()
                name = name[found.end() :]
            name = without_comment(name)
        pixels = self._source.texture(name, material.file)
        return None if pixels is None else _Map(pixels, options)

    def _placed(self, mesh: Mesh, texture: _Map) -> Mesh:
        """With the map's scale and offset applied to its UVs."""
        if mesh.uv is None:
            return mesh
        (scale_u, scale_v), (offset_u, offset_v) = texture.placing
        # MTL counts v from the bottom of the image, and a mesh from the top.
        uv = mesh.uv * (scale_u, scale_v) + (offset_u, 1 - scale_v - offset_v)
        if texture.pair("t", 0) != (0, 0):
            self._source.dropped.add("the map option -t")
        if "mm" in texture.options and texture.pair("mm", 1) != (0, 1):
            self._source.dropped.add("the map option -mm")
        return evolve(mesh, uv=uv)

    def _cut_out(self, diffuse: _Map | None, opacity: _Map) -> Pixels:
        """The diffuse map, or else white, with the opacity map for its alpha."""
        colours = np.full((1, 1, 4), 255, np.uint8) if diffuse is None else diffuse.pixels
        if diffuse and diffuse.placing != opacity.placing:
            self._source.dropped.add("the scale and offset of map_d, apart from map_Kd's")
        # Blender names the diffuse map again for its alpha, even if that is opaque.
        has_alpha = opacity.pixels is colours or opacity.pixels[..., 3].min() < 255
        [channel] = opacity.options.get("imfchan", ["m" if has_alpha else "l"])
        key = id(diffuse and diffuse.pixels), id(opacity.pixels), channel
        if key not in self._cut_outs:
            mask = Image.fromarray(opacity.pixels)
            mask = (
                mask.getchannel(_CHANNELS[channel]) if channel in _CHANNELS else mask.convert("L")
            )
            image = Image.fromarray(colours).convert("RGB")
            size = max(image.width, mask.width), max(image.height, mask.height)
            image = image.resize(size)
            image.putalpha(mask.resize(size))
            self._cut_outs[key] = np.array(image)
        return self._cut_outs[key]
