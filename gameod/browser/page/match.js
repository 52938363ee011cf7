// What is shown round the picture: scores, the lobby, news, hints and the menu.
import { appendBounded, byId, colouredSpans, cssColour, element, fill, setText } from "./dom.js";
import { settings } from "./session/session.js";
import { Transport, watchTag } from "./transport.js";

const FEW_SCORES = 8;
const MOST_NEWS = 5;
const PING_CLASSES = [
  [100, "good"],
  [250, "gold"],
  [Infinity, "alarm"],
];

function playerRow(player, ...cells) {
  const row = element("li", "player", ...cells);
  row.classList.toggle("subject", player.subject);
  row.style.setProperty("--colour", cssColour(player.colour));
  return row;
}

function scoreRow(player) {
  const row = playerRow(
    player,
    element("span", "place", player.place),
    element("span", "dot"),
    element("bdi", "name", player.name),
    element("small", "gold", player.away ? "away" : ""),
    element("span", "score", player.score),
  );
  row.classList.toggle("out", !player.playing);
  row.dataset.number = player.number;
  return row;
}

function lobbyRow(player, scored) {
  const state = player.bot || (player.away ? "Away" : player.ready ? "Ready" : "Not ready");
  return playerRow(
    player,
    element("span", "dot"),
    element("bdi", "name", player.name),
    element("b", "gold", scored ? player.score : ""),
    element("span", state === "Ready" ? "state good" : "state muted", state),
  );
}

function hint([keys, word]) {
  return element("span", "", element("kbd", "", keys), ` ${word}`);
}

function inputName(name) {
  const [, device, rest] = /^(?:(pad|mouse):)?(.*)$/.exec(name);
  const words = rest.replaceAll("_", " ").toLowerCase();
  if (device) return `${device} ${words}`;
  return name === "RETURN" ? "Enter" : words[0].toUpperCase() + words.slice(1);
}

export class Match {
  isShown = false;
  state = {};
  #order;
  #mixer;
  #transport;
  #hidden = [];
  #allScores = false;

  constructor(send, mixer, leave) {
    this.#order = (order, value = null) => send("order", { order, value });
    this.#mixer = mixer;
    this.#transport = new Transport(this.#order);
    const onClick = (id, action) => byId(id).addEventListener("click", action);
    for (const id of ["ready", "rejoin", "sit-out"]) onClick(id, () => this.#toggleReady());
    onClick("view", () => this.#order("view"));
    onClick("open-menu", () => this.toggleMenu());
    onClick("resume", () => this.toggleMenu());
    onClick("leave", leave);
    onClick("full-screen", () => {
      if (document.fullscreenElement) document.exitFullscreen();
      else document.documentElement.requestFullscreen();
    });
    byId("full-screen").hidden = !document.fullscreenEnabled;
    byId("scores").addEventListener("pointerdown", ({ target }) => {
      const number = Number(target.closest("li")?.dataset.number);
      if (!this.state.watch) this.showAllScores(!this.#allScores);
      else if (number) this.#order("follow", number);
    });
    // A clicked button must not keep the keys: Space and Enter are the game's.
    byId("match").addEventListener("click", ({ target, detail }) => {
      if (detail) target.closest("button")?.blur();
    });
    const volume = byId("volume");
    volume.value = settings.get("volume", 70);
    mixer.setVolume(volume.value / 100);
    volume.addEventListener("input", () => {
      settings.set("volume", Number(volume.value));
      mixer.setVolume(volume.value / 100);
    });
  }

  setControls({ actions, hidden, views, aspect }) {
    this.#hidden = hidden;
    byId("view").hidden = views < 2;
    byId("stage").style.setProperty("--aspect", Number(aspect));
    const bound = actions.filter(({ inputs }) => inputs.length);
    fill("bindings", bound, () =>
      bound.flatMap(({ label, inputs }) => [
        element("dt", "", label),
        element("dd", "", inputs.map(inputName).join(", ")),
      ]),
    );
  }

  show(state) {
    this.state = state;
    this.isShown = true;
    byId("match").inert = false;
    setText("banner", String(state.banner));
    byId("rejoin").hidden = !state.sittingOut || Boolean(state.lobby);
    byId("unmute").hidden = !(state.watch && this.#mixer.isBlocked);
    byId("line-form").hidden = !state.typing;
    byId("touch").hidden = Boolean(state.lobby || state.watch);
    byId("open-chat").hidden = state.watch?.live === false;
    byId("sit-out").hidden = Boolean(state.watch);
    setText("sit-out", state.ready ? "Sit out from the next round" : "Join the next round");
    const hints =
      this.#hidden.includes("hints") || (state.lobby && !state.watch) ? [] : state.hints;
    fill("hints", hints, () => hints.map(hint));
    this.#showTag(state);
    this.#showScores();
    this.#showLobby(state);
    this.#transport.show(state.watch);
  }

  #showTag({ watch, ping }) {
    const [, quality] = PING_CLASSES.find(([most]) => !(ping >= most));
    const own = this.#hidden.includes("connection") ? [] : [[quality, `${ping} ms`]];
    fill("tag", watch ? watchTag(watch) : own, (parts) =>
      parts.map((part) => element("span", ...part)),
    );
  }

  #showScores() {
    const { players = [], lobby, watch } = this.state;
    const own = players.slice(FEW_SCORES).filter((player) => player.subject);
    const few = this.#hidden.includes("scores")
      ? []
      : [...players.slice(0, FEW_SCORES - own.length), ...own];
    const rows = lobby || watch?.replay ? [] : this.#allScores ? players : few;
    byId("scores").classList.toggle("followable", Boolean(watch));
    fill("scores", rows, () => rows.map(scoreRow));
  }

  #showLobby({ lobby, players, scored, ready, watch }) {
    byId("lobby").hidden = !lobby || Boolean(watch?.replay);
    if (!lobby) return;
    setText("lobby-title", String(lobby.title));
    setText("lobby-note", String(lobby.note));
    fill("lobby-players", [players, scored], () => players.map((each) => lobbyRow(each, scored)));
    setText("ready", ready ? "Not ready" : lobby.rematch ? "Rematch" : "Ready");
    byId("ready").classList.toggle("primary", !ready);
    byId("ready").hidden = Boolean(watch);
  }

  showAllScores(all) {
    this.#allScores = all;
    this.#showScores();
  }

  addNews(spans) {
    appendBounded(byId("news"), element("li", "", ...colouredSpans(spans)), MOST_NEWS);
    byId("news").lastChild.addEventListener("animationend", ({ target }) => target.remove());
  }

  #toggleReady() {
    byId("menu").close();
    this.#order("ready", !this.state.ready);
  }

  /** Enter, or a gamepad's A, where there is no game to take it. */
  confirm() {
    if (byId("menu").open) this.toggleMenu();
    else if (this.state.lobby && !this.state.watch) this.#toggleReady();
  }

  toggleMenu() {
    if (byId("menu").open) return byId("menu").close();
    document.exitPointerLock?.();
    document.activeElement.blur();
    byId("menu").showModal();
  }

  hide() {
    this.isShown = false;
    this.state = {};
    byId("match").inert = true;
    byId("menu").close();
    byId("news").replaceChildren();
  }
}
