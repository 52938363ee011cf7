"""What a pack holds, in figures."""

from typing import Any

from gameod.content.codecs.animation.rig_codec import decode_rig
from gameod.content.codecs.unit import Kind, Unit
from gameod.content.pack.file import Pack
from gameod.net.message import Malformed


def summarise(pack: Pack) -> dict[str, Any]:
    """Bytes are those of whole records, as they travel."""
    sizes = {name: sum(map(len, unit.records)) for name, unit in pack.units.items()}
    kinds = {}
    for kind in Kind:
        units = [unit for unit in pack.units.values() if unit.kind is kind]
        kinds[kind.name.lower()] = {
            "units": len(units),
            "records": sum(len(unit.records) for unit in units),
            "base_bytes": sum(len(unit.records[0]) for unit in units),
            "bytes": sum(sizes[unit.name] for unit in units),
        }
    setting, names = pack.scene.setting, {}
    labelled = {**setting.preload, **pack.scene.names}
    for name in set(labelled.values()):
        model = pack.model(name) if pack.units[name].kind is Kind.MODEL else None
        needed = {name, *(model.units if model else ())}
        names[name] = {
            "kind": pack.units[name].kind.name.lower(),
            "bytes": sum(sizes[each] for each in needed),
        }
        if model and model.rig:
            names[name] |= {"clips": list(model.clips), **_rig_names(pack.units[model.rig])}
    return {
        "format_version": pack.version,
        "geometry_bytes": kinds["mesh"]["bytes"] + kinds["nurbs"]["bytes"],
        "texture_bytes": kinds["texture"]["bytes"],
        **{
            field: sum(kind[field] for kind in kinds.values())
            for field in ("base_bytes", "records", "units", "bytes")
        },
        "objects": len(pack.scene.things),
        "arena": setting.arena / 100,
        "scope": setting.scope / 100,
        "kinds": kinds,
        "names": {
            label: {**names[name], "preload": label in setting.preload}
            for label, name in labelled.items()
        },
    }


def _rig_names(rig: Unit) -> dict[str, list[str]]:
    """Like any unit's body, a damaged one is for those who decode it to report."""
    try:
        nodes = decode_rig(rig.bodies()).nodes
    except Malformed:
        nodes = ()
    morphs = dict.fromkeys(name for node in nodes for name in node.morphs)
    return {"nodes": [node.name for node in nodes], "morphs": list(morphs)}
