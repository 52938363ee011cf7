"""Fuzzes each of gameod's parsers with atheris. `python -m fuzz --help` says how.

A harness is a module with `seeds()`, which makes good inputs, and `run(data)`, which raises on a
fault and returns whether the input got past every tag, signature and hash. It may have
`fresh(random)`, which makes an input from nothing. Only `fuzz.engine` needs atheris.
"""

from pathlib import Path

ROOT = Path(__file__).parents[1]

_PARSERS = {
    "decoders": {
        "broadcast/delivery": "chat fec reed_solomon",
        "broadcast/format": "images packets speech subscription_protocol",
        "directory": "claims messages shared",
        "net": "deflate delta framing handshake",
        "net/link": "cipher fragments link path_challenge reliable_channel",
        "protocol": "handshake",
        "protocol/codec": "game_codec",
    },
    "datagrams": {
        "broadcast/delivery": "chat fec lease packet_history publisher subscriber",
        "broadcast/format": "frames packets subscription_protocol",
        "broadcast/viewer": "playback",
        "client": "replica",
        "content/delivery": "peer_exchange",
        "protocol": "events",
        "server/cluster": "match",
        "server/events": "event_log",
    },
    "control": {
        "broadcast/delivery": "upstream",
        "broadcast/format": "console_protocol director_orders standby_protocol talk_channel",
        "broadcast/master": "election master mirror_connection pairing replication",
        "broadcast/relay": "console_server tls_server",
        "broadcast/viewer": "console console_buffer",
        "client": "connector mirror_session replica",
        "content/delivery": "copier library sender",
        "directory": "claims credentials directory probe reader registrar",
        "net": "text",
        "protocol": "admin",
        "protocol/inputs": "commands",
        "server": "bans rooms server",
        "server/admin": "commands",
        "server/cluster": "failover peers view_change",
        "server/masters": "master_sessions votes",
        "server/players": "player_session",
    },
    "gateway": {
        "gateway": "client fair_share gateway lease reservations wire",
    },
    "web": {"web": "http noise websocket"},
    "saves": {
        "protocol/codec": "by_name schema upgrades",
        "server/saves": "format resume",
    },
    "typed": {
        ".": "rules tomlfile",
        "games/racing": "maps",
        "net": "address",
        "runtime/files": "key_file versioned",
    },
    "models": {
        "content/importers/formats": "mtl obj wavefront",
        "content/importers/formats/gltf": "clips document materials nodes reader rigging",
    },
    "records": {
        "content/codecs": "files unit",
        "content/codecs/animation": "clip_records curves rig_codec skeleton",
        "content/codecs/mesh": "decoder deformation entropy fans grid level normals paint ring",
        "content/codecs/nurbs": "quadtree records surface",
        "content/codecs/texture": "decoder distribution filters layout",
    },
    "packs": {
        "content": "animation",
        "content/codecs": "unit",
        "content/codecs/animation": "keyframes",
        "content/delivery": "pack_index schedule",
        "content/importers": "summary unpacker",
        "content/importers/formats/gltf": "rig_writer writer",
        "content/pack": "file scene",
    },
    "recordings": {
        "broadcast/director": "camera",
        "broadcast/format": "cues frame_store frames images packets recording",
        "broadcast/viewer": "playback playhead recording_player reverse",
        "client": "replica",
    },
}
HARNESSES = {
    name: [ROOT / f"gameod/{at}/{each}.py" for at, some in places.items() for each in some.split()]
    for name, places in _PARSERS.items()
}
"""Each with the files whose branches guide it, and whose coverage is reported."""
