"""Writes a model as one GLB file. trimesh's exporter has no skins, and rounds colours."""

import io
from typing import Any

import numpy as np
from attrs import evolve
from PIL import Image

from gameod.content.codecs.animation.skeleton import Skeleton
from gameod.content.codecs.mesh.normals import with_flat_normals
from gameod.content.codecs.shapes import Mesh, Pixels
from gameod.content.importers.colour import srgb_to_linear, to_linear
from gameod.content.importers.formats.gltf.glb import INDICES, MAX_ENTRIES, VERTICES, Glb
from gameod.content.importers.formats.gltf.materials import (
    EMISSIVE_STRENGTH,
    LINEAR,
    NEAREST,
    TRANSMISSION,
    UNLIT,
    WRAPS,
)
from gameod.content.importers.formats.gltf.rig_writer import RigWriter, placing, write_clips
from gameod.content.importers.formats.parts import WHITE, SourceModel, SourcePart, Transform
from gameod.content.pack.scene import IDENTITY, AlphaMode, Matrix, Sampler

_WRAP_CODES = {wrap: code for code, wrap in WRAPS.items()}


def write_glb(model: SourceModel) -> bytes:
    """In the model's own axes and units, with its textures inside. Raises ValueError."""
    writer = _Writer()
    for part in model.parts:
        if not (model.rig and part.deforms):
            writer.add_still(part)
    if model.rig:
        writer.add_rigged(model, Skeleton(model.rig))
    return writer.file.finish()


class _Writer:
    def __init__(self) -> None:
        self.file = Glb()
        self._images: dict[int, int] = {}
        self._textures: dict[tuple[int, Sampler], int] = {}
        self._geometry: dict[int, dict[str, Any]] = {}

    def add_still(self, part: SourcePart) -> None:
        mesh = part.mesh
        low, high = mesh.positions.min(0), mesh.positions.max(0)
        # Far from the origin, 32-bit floats would lose the shape. A node's numbers are 64-bit.
        origin = low if np.abs(low).max() > 16 * (high - low).max() else np.zeros(3)
        if id(mesh) not in self._geometry:
            still = Mesh(mesh.positions - origin, mesh.faces, mesh.uv, mesh.colours, mesh.normals)
            self._geometry[id(mesh)] = self._arrays(still)
        primitive = self._geometry[id(mesh)] | self._material(part)
        index = self.file.add("meshes", {"primitives": [primitive]})
        for copy in part.copies or [IDENTITY]:
            matrix = _transform(copy)
            matrix[:3, 3] += matrix[:3, :3] @ origin
            self.file.add_node({"mesh": index, **placing(matrix)})

    def add_rigged(self, model: SourceModel, skeleton: Skeleton) -> None:
        """glTF can place a skin only by its joints, so each copy gets a rig of its own."""
        rigs: dict[Matrix, RigWriter] = {}
        meshes: dict[tuple[Matrix, int | None, str], list[dict[str, Any]]] = {}
        parts = [part for part in model.parts if part.deforms]
        places = len({copy for part in parts for copy in part.copies})
        if places * (len(skeleton.nodes) + sum(map(len, model.clips.values()))) > MAX_ENTRIES:
            raise ValueError(f"a model unpacks to over {MAX_ENTRIES:,} nodes and channels")
        for part in parts:
            whole, morph_node = part.mesh, part.morph_node
            if whole.morphs is None or len(whole.morphs) != len(skeleton.weights_of(morph_node)):
                whole, morph_node = evolve(whole, morphs=None, morph_normals=None), ""
            material = self._material(part)
            for copy in part.copies or [IDENTITY]:
                if copy not in rigs:
                    rigs[copy] = RigWriter(self.file, skeleton, _transform(copy))
                for node, mesh in rigs[copy].split(whole):
                    primitive = self._arrays(mesh) | material
                    meshes.setdefault((copy, node, morph_node), []).append(primitive)
        for (copy, node, morph_node), primitives in meshes.items():
            rigs[copy].add_mesh(primitives, node, morph_node)
        for rig in rigs.values():
            rig.finish()
        write_clips(self.file, list(rigs.values()), model.clips)

    def _arrays(self, mesh: Mesh) -> dict[str, Any]:
        """A primitive, without its material."""
        accessor = self.file.accessor
        if mesh.normals is not None:
            mesh = with_flat_normals(mesh, everywhere=True)
        attributes = {"POSITION": accessor(mesh.positions, VERTICES, bounds=True)}
        if mesh.normals is not None:
            attributes["NORMAL"] = accessor(mesh.normals, VERTICES)
        if mesh.uv is not None:
            attributes["TEXCOORD_0"] = accessor(mesh.uv, VERTICES)
        if mesh.colours is not None:
            colours = mesh.colours / 255
            colours[:, :3] = srgb_to_linear(colours[:, :3])
            attributes["COLOR_0"] = accessor(colours, VERTICES)
        if mesh.joints is not None and mesh.weights is not None:
            attributes["JOINTS_0"] = accessor(mesh.joints, VERTICES, dtype="<u2")
            attributes["WEIGHTS_0"] = accessor(mesh.weights, VERTICES)
        indices = accessor(mesh.faces.ravel(), INDICES, dtype="<u4")
        if mesh.morphs is None:
            return {"attributes": attributes, "indices": indices}
        targets = [{"POSITION": accessor(each, VERTICES, bounds=True)} for each in mesh.morphs]
        if mesh.morph_normals is not None and mesh.normals is not None:
            for target, offsets in zip(targets, mesh.morph_normals, strict=True):
                target["NORMAL"] = accessor(offsets, VERTICES)
        return {"attributes": attributes, "indices": indices, "targets": targets}

    def _texture(self, image: Pixels, sampler: Sampler) -> dict[str, int]:
        if id(image) not in self._images:
            png = io.BytesIO()
            Image.fromarray(image).save(png, "PNG", compress_level=3)
            entry = {"bufferView": self.file.view(png.getvalue()), "mimeType": "image/png"}
            self._images[id(image)] = self.file.add("images", entry)
        if (id(image), sampler) not in self._textures:
            codes = {
                "wrapS": _WRAP_CODES[sampler.wrap_u],
                "wrapT": _WRAP_CODES[sampler.wrap_v],
                "magFilter": NEAREST if sampler.nearest else LINEAR,
                "minFilter": sampler.min_filter,
            }
            texture = {
                "source": self._images[id(image)],
                "sampler": self.file.add("samplers", codes),
            }
            self._textures[id(image), sampler] = self.file.add("textures", texture)
        return {"index": self._textures[id(image), sampler]}

    def _material(self, part: SourcePart) -> dict[str, int]:
        """A primitive's field."""
        mode = _alpha_mode(part)
        # Some readers, trimesh among them, show vertex colours only where there is no material.
        if part.mesh.colours is not None and mode is AlphaMode.OPAQUE and _is_plain(part):
            return {}
        pbr: dict[str, Any] = {
            "baseColorFactor": to_linear(part.colour),
            "metallicFactor": part.metallic,
            "roughnessFactor": part.roughness,
        }
        material: dict[str, Any] = {"pbrMetallicRoughness": pbr, "doubleSided": part.two_sided}
        if part.image is not None and part.mesh.uv is not None:
            pbr["baseColorTexture"] = self._texture(part.image, part.sampler)
        if mode is not AlphaMode.OPAQUE:
            material["alphaMode"] = mode.name
        if mode is AlphaMode.MASK:
            material["alphaCutoff"] = part.alpha_cutoff
        if part.emissive:
            material["emissiveFactor"] = to_linear(part.emissive << 8)[:3]
        if part.emissive_image is not None and part.mesh.uv is not None:
            material["emissiveTexture"] = self._texture(part.emissive_image, part.emissive_sampler)
        for name, used, fields in (
            (UNLIT, part.glows, {}),
            (TRANSMISSION, part.transmission > 0, {"transmissionFactor": part.transmission}),
            (
                EMISSIVE_STRENGTH,
                part.emissive_strength != 1,
                {"emissiveStrength": part.emissive_strength},
            ),
        ):
            if used:
                self.file.use(name)
                material.setdefault("extensions", {})[name] = fields
        return {"material": self.file.add("materials", material)}


def _transform(copy: Matrix) -> Transform:
    return np.array([*copy, 0, 0, 0, 1], np.float64).reshape(4, 4)


def _alpha_mode(part: SourcePart) -> AlphaMode:
    """A part that has none is blended if it has any alpha, which loses nothing."""
    if part.alpha_mode is not None:
        return part.alpha_mode
    layers = [layer for layer in (part.image, part.mesh.colours) if layer is not None]
    clear = part.colour & 255 < 255 or any(layer[..., 3].min() < 255 for layer in layers)
    return AlphaMode.BLEND if clear else AlphaMode.OPAQUE


def _is_plain(part: SourcePart) -> bool:
    """Whether it has glTF's default material, or came from a file that has no such settings."""
    metallic = 0 if part.alpha_mode is None else 1
    if (part.colour, part.roughness, part.metallic) != (WHITE, 1, metallic):
        return False
    special = part.two_sided or part.glows or part.emissive or part.transmission
    return part.image is None and not special
