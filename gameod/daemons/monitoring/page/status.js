// Draws status.json once a second. Every value becomes a text node; nothing is parsed as HTML.
"use strict";

const KEPT = 60;
const SVG = "http://www.w3.org/2000/svg";
const trends = new Map();
let last = null;

// Elements

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}
const el = (tag, kind, ...children) => fill(document.createElement(tag), { class: kind }, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);
const text = (words) => el("bdi", "", words);
const badge = (words, kind = "faint") => el("span", `badge ${kind}`, words);
const nothing = (words) => el("p", "faint", words);
const card = (id, title, body, kind = "") =>
  fill(el("section", kind, el("h2", "", title), body), { id }, []);

// Changes only what differs, so that a selection, the focus and scrolling outlast an update.
function patch(parent, fresh) {
  fresh.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(node);
    else if (old.cloneNode().isEqualNode(node.cloneNode())) patch(old, [...node.childNodes]);
    else old.replaceWith(node);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
}

// A heading that begins with # is of a column of numbers.
function table(headings, rows) {
  const cell = (tag, column, value) =>
    el(tag, headings[column][0] === "#" && "number", value ?? "–");
  return el(
    "table",
    "",
    el(
      "tr",
      "",
      headings.map((heading, column) => cell("th", column, heading.replace("#", ""))),
    ),
    rows.map((row) =>
      el(
        "tr",
        "",
        row.map((value, column) => cell("td", column, value)),
      ),
    ),
  );
}

function tile(label, value, format, kind = "") {
  const trend = [...(trends.get(label) ?? []), value].filter((each) => each != null).slice(-KEPT);
  trends.set(label, trend);
  const top = 1.2 * Math.max(...trend) || 1;
  const points = trend.map((each, at) => [KEPT - trend.length + at, 1 - each / top]);
  const floor = [
    [KEPT - 1, 1],
    [KEPT - trend.length, 1],
  ];
  return el(
    "div",
    "tile",
    el("p", "faint", label),
    el("b", kind, format(value) ?? "–"),
    svg(
      "svg",
      { viewBox: `0 0 ${KEPT - 1} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
      svg("polygon", { points: [...points, ...floor].join(" ") }),
      svg("polyline", { points: points.join(" ") }),
    ),
  );
}

// `rows` are [depth, ...contents], each before those below it.
function tree(rows) {
  const lists = [el("ul", "tree")];
  for (const [depth, ...contents] of rows) {
    lists.length = Math.min(lists.length, depth + 1);
    const below = el("ul", "");
    lists.at(-1).append(el("li", "", el("p", "", contents), below));
    lists.push(below);
  }
  return lists[0];
}

// Figures

const known = (format) => (value) => (value == null ? null : format(value));
const whole = known((value) => Math.round(value).toLocaleString("en"));
const tenths = known((value) => value.toFixed(1));
const ms = known((seconds) => `${(1000 * seconds).toFixed(seconds < 0.01 ? 1 : 0)} ms`);
const percent = known((share) => `${(100 * share).toFixed(1)}%`);
const bytes = known((count) =>
  count < 1e6 ? `${whole(count / 1e3)} KB` : `${tenths(count / 1e6)} MB`,
);
const flow = known((count) => `${bytes(count)}/s`);
const some = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const span = known((seconds) => {
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(
    Math.floor,
  );
  if (days) return `${days} d ${hours} h`;
  return hours ? `${hours} h ${minutes} min` : `${minutes} min ${Math.floor(seconds % 60)} s`;
});
const sum = (rows, key) => rows.reduce((total, row) => total + (row[key] ?? 0), 0);
const surKind = (sur) => (sur != null && sur < 8 ? "bad" : "");

// How much `key` has grown for each unit of `per` since the last update.
function rate(status, key, per = "uptime") {
  return last && status[per] > last[per]
    ? (status[key] - last[key]) / (status[per] - last[per])
    : null;
}

const load = (status) => [
  tile("Processor", rate(status, "cpu_seconds"), percent),
  tile("Memory", status.memory_bytes, bytes),
];

function relays(report, depth, masters = false) {
  const rows = report.branches.map((each) => [
    depth + each.depth,
    text(each.place),
    masters && each.depth === 1 && badge("master"),
    el("span", "faint", some(each.spectators, "spectator")),
  ]);
  const more = report.relays - rows.length;
  return more > 0
    ? [...rows, [depth + 1, el("span", "faint", `and ${some(more, "more relay")} further down`)]]
    : rows;
}

// The daemons

function mirrorsCard(status) {
  const rows = status.mirrors.map((each) => {
    const state =
      each.name === status.name
        ? badge("this one")
        : each.rtt == null
          ? badge("silent", "bad")
          : each.frontier_age == null
            ? badge("joining", "warn")
            : badge("linked", "good");
    return [text(each.name), state, ms(each.frontier_age), ms(each.rtt), percent(each.loss)];
  });
  const missing = status.configured - rows.length;
  return card("mirrors", "Mirrors", [
    table(["Name", "State", "#Frontier age", "#Round trip", "#Loss"], rows),
    missing > 0 && el("p", "bad", `${some(missing, "more mirror")} configured, but out of reach.`),
  ]);
}

function roomsCard(status) {
  const rows = status.rooms.map((room) => [
    fill(
      el("a", "", text(room.room)),
      {
        href: `#${encodeURIComponent(room.room)}`,
        "aria-current": room.room === status.chosen?.room,
      },
      [],
    ),
    [
      room.working ? badge("running", "good") : badge("no majority", "bad"),
      room.private && badge("private"),
      room.held && badge("held", "warn"),
      room.locked && badge("locked", "warn"),
    ],
    text(room.mirrors.join(", ")),
    whole(room.players),
    whole(room.players_here),
    whole(room.bots),
    whole(room.tree.spectators),
    el("span", surKind(room.sur), tenths(room.sur)),
    span(room.seconds),
  ]);
  const headings = [
    "Name",
    "State",
    "Mirrors",
    "#People",
    "#Here",
    "#Bots",
    "#Spectators",
    "#SUR",
    "#Running for",
  ];
  return card("rooms", "Rooms", table(headings, rows), "wide");
}

function insideCards(room) {
  if (!room)
    return [
      card("players", "Players", nothing("That room is not open. Choose one above."), "wide"),
    ];
  const rows = room.players.map((each) => [
    [text(each.name), " ", each.bot && badge("bot"), each.muted && badge("muted", "warn")],
    whole(each.score),
    each.home && text(each.home),
    known((ping) => `${ping} ms`)(each.ping_ms),
    known((loss) => percent(loss / 100))(each.loss_percent),
  ]);
  const lines = room.chat
    ?.map((line) => el("li", "", el("b", "", text(line.name)), text(line.text)))
    .reverse();
  return [
    card(
      "players",
      ["Players in ", text(room.room)],
      rows.length
        ? table(["Name", "#Score", "Home", "#Ping", "#Loss"], rows)
        : nothing("Nobody is here."),
    ),
    card(
      "chat",
      "Chat, newest first",
      lines?.length
        ? el("ul", "chat", lines)
        : nothing(lines ? "Nothing has been said." : "A private room's chat is not shown."),
    ),
  ];
}

function server(status) {
  const aired = status.rooms
    .filter((room) => room.tree.relays)
    .flatMap((room) => [
      [
        0,
        el("b", "", "Room ", text(room.room)),
        el("span", "faint", `${some(room.tree.spectators, "spectator")} in all`),
      ],
      ...relays(room.tree, 0, true),
    ]);
  return {
    name: `Mirror ${status.name}`,
    about: [
      status.game,
      some(status.rooms.length, "room"),
      status.workers != null && some(status.workers, "worker"),
    ],
    tiles: [
      tile("Players here", sum(status.rooms, "players_here"), whole),
      tile("Scene update rate", status.sur, tenths, surKind(status.sur)),
      tile("Loss to players", status.player_loss, percent),
      tile("Events pruned", rate(status, "events_pruned", "events_offered"), percent),
      tile("Content", rate(status, "content_bytes"), flow),
      tile("Tick time", rate(status, "tick_seconds", "ticks"), ms),
      ...load(status),
    ],
    cards: [
      mirrorsCard(status),
      card(
        "tree",
        "Relay tree",
        aired.length ? tree(aired) : nothing("No master relay follows this mirror."),
      ),
      roomsCard(status),
      ...insideCards(status.chosen),
    ],
  };
}

function relay(status) {
  const above = status.mirror
    ? [[text(status.mirror), badge("mirror")]]
    : status.above.map((place) => [text(place)]);
  const own = [
    el("b", "", "This relay"),
    status.master && badge("master"),
    el("span", "faint", `${some(status.spectators, "spectator")} of ${whole(status.seats)}`),
  ];
  const rows = [
    ...[...above, own].map((row, depth) => [depth, ...row]),
    ...relays(status.tree, above.length),
  ];
  return {
    name: status.master ? "Master relay" : "Relay",
    about: [
      status.title,
      status.game,
      status.delay != null && `${status.delay} s late`,
      status.pairing,
    ],
    tiles: [
      tile("Spectators here", status.spectators, whole),
      tile("Spectators below", status.tree.spectators, whole),
      tile("Sending", rate(status, "sent_bytes"), flow),
      tile("Lag", status.lag, ms, status.lag > 1 ? "bad" : ""),
      tile("Repairs a second", rate(status, "repairs"), tenths),
      tile("FEC recoveries a second", rate(status, "fec_recoveries"), tenths),
      ...load(status),
    ],
    cards: [card("tree", "Relay tree", tree(rows), "wide")],
  };
}

function directory(status) {
  const { join, watch } = status.counts;
  const list = (kind, title, people, places) => {
    const rows = status.entries
      .filter((each) => each.kind === kind)
      .map((each) => [
        [text(each.title || "Untitled"), " ", each.password && badge("password")],
        text([each.game, each.room].filter(Boolean).join(", ")),
        whole(each.people),
        whole(each.seats),
        text(each.addresses.join(", ")),
      ]);
    const more = status.counts[kind].entries - rows.length;
    return card(
      kind,
      title,
      [
        rows.length
          ? table(["Title", "Game", people, "#Seats", places], rows)
          : !more && nothing("None is listed."),
        more > 0 && nothing(`${whole(more)} more are listed.`),
      ],
      "wide",
    );
  };
  return {
    name: "Directory",
    about: [status.etcd != null && (status.etcd ? "shared through etcd" : "etcd is out of reach")],
    warning: status.etcd === false && "Serving without etcd",
    tiles: [
      tile("Matches", join.entries, whole),
      tile("Players", join.people, whole),
      tile("Broadcasts", watch.entries, whole),
      tile("Spectators", watch.people, whole),
      tile("Mirrors of all matches", join.endpoints, whole),
      tile("Relays", watch.endpoints, whole),
      ...load(status),
    ],
    cards: [
      list("join", "Matches", "#People", "Mirrors"),
      list("watch", "Broadcasts", "#Spectators", "Relays"),
    ],
  };
}

function gateway(status) {
  const rows = status.leases.map((each) => [
    String(each.port),
    text(each.host),
    each.udp ? badge("UDP and TCP", "good") : badge("TCP alone", "warn"),
    whole(each.connections),
    whole(each.flows),
    bytes(each.bytes),
    span(each.seconds),
  ]);
  const headings = ["Port", "Host", "Path", "#Connections", "#UDP addresses", "#Carried", "#For"];
  const more = status.hosts - rows.length;
  return {
    name: "Gateway",
    about: [some(status.ports, "port"), status.secret ? "hosts need the secret" : "open to anyone"],
    tiles: [
      tile("Hosts", status.hosts, whole),
      tile("Connections", status.open_connections, whole),
      tile("Forwarding", rate(status, "bytes"), flow),
      tile("Datagrams a second", rate(status, "datagrams"), whole),
      tile("Over quota a second", rate(status, "over_quota"), whole),
      tile("Strays a second", rate(status, "strays"), whole),
      ...load(status),
    ],
    cards: [
      card(
        "leases",
        "Lent ports",
        [
          rows.length ? table(headings, rows) : nothing("No host is here."),
          more > 0 && nothing(`${whole(more)} more are lent.`),
        ],
        "wide",
      ),
    ],
  };
}

// The loop

const VIEWS = {
  "gameod-server": server,
  "gameod-relay": relay,
  "gameod-directory": directory,
  "gameod-gateway": gateway,
};
const part = (id) => document.getElementById(id);

function health(words, kind) {
  patch(part("health"), [new Text(words[0].toUpperCase() + words.slice(1))]);
  part("health").className = kind;
}

function draw(status) {
  const view = VIEWS[status.daemon](status);
  const about = [...view.about, `gameod ${status.version}`, `up ${span(status.uptime)}`].filter(
    Boolean,
  );
  document.title = `${status.trouble ? "⚠ " : ""}${view.name} · gameod`;
  patch(part("name"), [new Text(view.name)]);
  patch(part("about"), [
    el(
      "span",
      "",
      about.map((each, at) => [at > 0 && " · ", text(each)]),
    ),
  ]);
  health(
    status.trouble || view.warning || "Healthy",
    status.trouble ? "bad" : view.warning ? "warn" : "good",
  );
  patch(part("tiles"), view.tiles);
  patch(part("cards"), view.cards);
  last = status;
}

async function update() {
  let status = null;
  try {
    const query = location.hash.length > 1 ? `?room=${location.hash.slice(1)}` : "";
    const answer = await fetch(`status.json${query}`, { signal: AbortSignal.timeout(5000) });
    if (answer.ok) status = await answer.json();
    else health((await answer.text()) || `Error ${answer.status}`, "bad");
  } catch {
    health("No answer from the daemon", "bad");
  }
  document.body.classList.toggle("stale", !status);
  if (status) draw(status);
  else document.title = "⚠ No answer · gameod";
}

async function keepUpdating() {
  await update();
  setTimeout(keepUpdating, 1000);
}

addEventListener("hashchange", update);
keepUpdating();
