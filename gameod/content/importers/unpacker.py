"""Turns a pack's units back into files: models as GLB, images as PNG, and the rest as they were."""

import functools
import io
import math
import shutil
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from gameod.atomic_file import draft_beside, replacing
from gameod.content.codecs.animation.clip_records import decode_clip
from gameod.content.codecs.animation.keyframes import keyframes_of
from gameod.content.codecs.animation.rig import Rig
from gameod.content.codecs.animation.rig_codec import decode_rig
from gameod.content.codecs.files import FileDecoder, decode_file
from gameod.content.codecs.mesh import MeshDecoder
from gameod.content.codecs.nurbs import NurbsDecoder
from gameod.content.codecs.shapes import Mesh, Pixels
from gameod.content.codecs.texture import TextureDecoder
from gameod.content.codecs.unit import Chain, Kind, Unit
from gameod.content.importers.formats.parts import settings_of
from gameod.content.importers.models import SourceModel, SourcePart, write_glb
from gameod.content.importers.plan import Warn
from gameod.content.pack.file import Pack, check_name
from gameod.content.pack.scene import Model, Part

MAX_UNPACKED = 2**33
"""Bytes of plain files and of pixels. A small pack can claim far more, by repeating a unit."""
MAX_AT_ONCE = 2**30
"""Of the same, in one model."""

_SUFFIXES = {Kind.TEXTURE: ".png", Kind.MESH: ".glb", Kind.NURBS: ".glb", Kind.MODEL: ".glb"}


def unpack(pack: Pack, output: Path, fraction: float, warn: Warn) -> int:
    """Writes all or nothing, and says how many files. Raises ValueError, Malformed or OSError.

    A pack of one thing gives a file, unless `output` is a folder or has no suffix.
    """
    contents = _contents(pack)
    if not contents:
        raise ValueError("the pack holds nothing")
    _check_size(pack, contents)
    if len(contents) > 1 or output.is_dir() or not output.suffix:
        return _write_folder(pack, contents, output, fraction, warn)
    [(name, unit)] = contents.items()
    suffix = _SUFFIXES.get(unit.kind, output.suffix)
    if output.suffix.lower() != suffix.lower():
        raise ValueError(f"{name} unpacks as {suffix}; write to {output.with_suffix(suffix)}")
    if (data := _export(pack, unit, fraction)) is None:
        raise ValueError(f"{name} is a plain file, of no use in part; leave out --fraction")
    with replacing(output) as file:
        file.write(data)
    return 1


def _contents(pack: Pack) -> dict[str, Unit]:
    """The named units, and the placed models that are not merely named ones moved."""

    def looks(name: bytes) -> object:
        model = pack.model(name)
        parts = tuple((part.shape, part.colour, *part.textures) for part in model.parts)
        return parts, model.rig, *model.clips.items()

    names = {**pack.scene.setting.preload, **pack.scene.names}
    contents = {label: pack.units[name] for label, name in names.items()}
    seen = {looks(name) for name in set(names.values()) if pack.units[name].kind is Kind.MODEL}
    labels = (label for n in range(1, 2**31) if (label := f"object{n}") not in names)
    for name in dict.fromkeys(thing.model for thing in pack.scene.things):
        if (look := looks(name)) not in seen:
            seen.add(look)
            contents[next(labels)] = pack.units[name]
    return contents


def _check_size(pack: Pack, contents: dict[str, Unit]) -> None:
    @functools.cache
    def size(name: bytes) -> int:
        unit = pack.units[name]
        if unit.kind is Kind.MODEL:
            return sum(
                map(size, {each for part in pack.model(name).parts for each in part.textures})
            )
        base = Chain(name).add(unit.records[0])
        if unit.kind is Kind.TEXTURE:
            return 4 * math.prod(TextureDecoder(base).size)
        return FileDecoder(base).size if unit.kind is Kind.FILE else 0

    sizes = [size(unit.name) for unit in contents.values()]
    if sum(sizes) > MAX_UNPACKED or max(sizes) > MAX_AT_ONCE:
        raise ValueError(
            f"its files and pixels take {sum(sizes):,} bytes, and the limits are "
            f"{MAX_UNPACKED >> 30} GiB in all and {MAX_AT_ONCE >> 30} GiB for one model"
        )


def _paths(contents: dict[str, Unit]) -> Iterator[tuple[str, Unit]]:
    """Each with the suffix of what is written, in place of its own where that is not taken."""
    taken = {name.casefold() for name in contents}
    taken |= {str(folder) for name in taken for folder in PurePosixPath(name).parents}
    for name, unit in contents.items():
        check_name(name)
        suffix, path = _SUFFIXES.get(unit.kind, ""), name
        if not name.lower().endswith(suffix):
            path = str(PurePosixPath(name).with_suffix(suffix))
            if path.casefold() in taken:
                path = name + suffix
            taken.add(path.casefold())
        yield path, unit


def _write_folder(
    pack: Pack, contents: dict[str, Unit], output: Path, fraction: float, warn: Warn
) -> int:
    output = output.resolve()
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise ValueError(f"it unpacks as a folder, and {output} is in use; name a new or empty one")
    draft, count = draft_beside(output), 0
    try:
        draft.mkdir()
        for name, unit in _paths(contents):
            # On Windows a name such as "C:/x" would still lead elsewhere.
            if not (path := (draft / name).resolve()).is_relative_to(draft):
                raise ValueError(f"the name {name!r} leads out of the folder")
            if (data := _export(pack, unit, fraction)) is None:
                warn(f"{name}: left out, since a plain file is of no use in part")
                continue
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("xb") as file:
                    file.write(data)
            except (FileExistsError, NotADirectoryError) as error:
                raise ValueError(f"the name {name!r} clashes with another in the pack") from error
            count += 1
        _publish(draft, output)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return count


def _publish(draft: Path, output: Path) -> None:
    if not output.exists():
        draft.rename(output)
        return
    for path in list(draft.iterdir()):  # the folder itself stays, since a shell may be in it
        shutil.move(path, output)


def _prefix(unit: Unit, fraction: float) -> list[bytes]:
    """The bodies of the base, and of the records that end within this share of the unit's bytes."""
    ends = list(accumulate(map(len, unit.records)))
    return unit.bodies()[: max(1, sum(end <= fraction * ends[-1] for end in ends))]


def _export(pack: Pack, unit: Unit, fraction: float) -> bytes | None:
    if unit.kind is Kind.FILE:
        bodies = _prefix(unit, fraction)
        return decode_file(bodies) if len(bodies) == len(unit.records) else None
    if unit.kind is Kind.TEXTURE:
        pixels, png = _pixels(unit, fraction), io.BytesIO()
        Image.fromarray(pixels).save(png, "PNG", compress_level=3)
        return png.getvalue()
    if unit.kind in (Kind.RIG, Kind.CLIP):
        raise ValueError(f"a {unit.kind.name.lower()} can be unpacked only with its model")
    model = pack.model(unit.name) if unit.kind is Kind.MODEL else Model((Part(unit.name),))
    with np.errstate(all="ignore"):  # a damaged pack's numbers may not fit in 32 bits
        return write_glb(_source_model(pack, model, fraction))


def _source_model(pack: Pack, model: Model, fraction: float) -> SourceModel:
    textures = {name for part in model.parts for name in part.textures}
    images = {name: _pixels(pack.units[name], fraction) for name in textures}
    shapes = {part.shape for part in model.parts}
    meshes = {name: _mesh(pack.units[name], fraction) for name in shapes}
    parts = [
        SourcePart(
            mesh=meshes[part.shape],
            image=images[part.texture] if part.texture else None,
            emissive_image=images[part.emissive_texture] if part.emissive_texture else None,
            **settings_of(part),
        )
        for part in model.parts
    ]
    if not model.rig:
        return SourceModel(parts)
    skeleton = decode_rig(pack.units[model.rig].bodies())
    decoded = {
        unit: keyframes_of(skeleton, decode_clip(_prefix(pack.units[unit], fraction)))
        for unit in set(model.clips.values())
    }
    clips = {name: decoded[unit] for name, unit in model.clips.items()}
    return SourceModel(parts, Rig(skeleton.nodes, skeleton.joints), clips)


def _pixels(unit: Unit, fraction: float) -> Pixels:
    base, *refinements = _prefix(unit, fraction)
    decoder = TextureDecoder(base)
    for body in refinements:
        decoder.refine(body)
    return decoder.enlarged()


def _mesh(unit: Unit, fraction: float) -> Mesh:
    base, *refinements = _prefix(unit, fraction)
    decoder = MeshDecoder(base) if unit.kind is Kind.MESH else NurbsDecoder(base)
    for body in refinements:
        decoder.refine(body)
    return decoder.mesh()
