// A directory's page: the matches that it lists, each with a link to join or watch.
import { byId, element, fill, setText } from "./dom.js";

const REFRESH_MS = 5000;
const MOST_SHOWN = 300;

let matches = null;

/** Whoever lists a match chooses its link, so only a web address is followed. */
function action({ kind, link, players, seats }) {
  if (!/^https?:\/\//i.test(link ?? ""))
    return element("small", "muted", "Needs the installed game");
  const isFull = kind !== "watch" && seats > 0 && players >= seats;
  const words = kind === "watch" ? "Watch" : isFull ? "Full" : "Join";
  const anchor = element("a", kind === "watch" || isFull ? "button" : "button primary", words);
  return Object.assign(anchor, { href: link, rel: "noreferrer" });
}

function card(match) {
  const { name, game, room, players, seats, kind, locked } = match;
  const about = [game, room && room !== "main" && `room ${room}`, locked && "password"].filter(
    Boolean,
  );
  const people = kind === "watch" ? `${players} watching` : `${players} of ${seats} playing`;
  return element(
    "li",
    "card",
    element("h2", "", element("bdi", "", name || game)),
    element("p", "about muted", about.join(" · ")),
    element("span", "people", people),
    action(match),
  );
}

function show() {
  if (!matches) return;
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const found = matches.filter(({ name, game, room }) => {
    const text = `${name} ${game} ${room}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
  found.sort((a, b) => Boolean(b.link) - Boolean(a.link) || b.players - a.players);
  fill("matches", found.slice(0, MOST_SHOWN), (shown) => shown.map(card));
  const count = found.length === 1 ? "1 match" : `${found.length} matches`;
  const more = found.length > MOST_SHOWN ? `, of which the fullest ${MOST_SHOWN} are shown` : "";
  setText("summary", matches.length ? count + more : "No match is listed just now.");
}

async function refresh() {
  try {
    if (matches && document.hidden) return;
    const response = await fetch("/_/matches");
    if (!response.ok) throw new Error(response.statusText);
    matches = await response.json();
    setText("problem", "");
    show();
  } catch {
    setText("problem", "The directory does not answer. Trying again…");
  } finally {
    setTimeout(refresh, REFRESH_MS);
  }
}

byId("search").addEventListener("input", show);
refresh();
