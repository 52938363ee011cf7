// The form before a match: name, colour, password and the game's choices, with the progress bar.
import { byId, cssColour, element, sentence, setText } from "./dom.js";
import { link, manifest, settings } from "./session/session.js";

const MOST_RECORDING_MB = 500; // The worker has at most 4 GB, and holds a recording several times.
// How full the bar is after the download. An animated bar would slow a phone's start.
const DOWNLOADED = 0.85;
const VISIT = `visit ${location.pathname}`;

const watching = manifest.kind === "watch";
const caption = (name) => sentence(String(name).replaceAll("_", " ")).slice(0, -1);

/** What this tab last entered with, so that reloading returns to the match. */
function lastVisit(value) {
  try {
    if (value !== undefined) sessionStorage.setItem(VISIT, JSON.stringify(value));
    return JSON.parse(sessionStorage.getItem(VISIT));
  } catch {
    return null; // The browser blocks storage.
  }
}

export class Door {
  isEntering = false;
  #send;
  #isLoaded = false;
  #whenLoaded = null;
  #choices;

  constructor(send) {
    this.#send = send;
    const visit = lastVisit();
    const title = manifest.title || caption(manifest.game);
    document.title = watching ? `Watching ${title}` : title;
    setText("title", title);
    setText("menu-title", title);
    setText("enter", watching ? "Watch" : "Play");
    this.#choices = visit?.choices ?? {};
    byId("name").value = visit?.name ?? (link.name || settings.get("name", ""));
    byId("name").required = !watching;
    byId("name").placeholder = watching ? "Only for the chat" : "";
    byId("password").value = visit?.password ?? "";
    byId("room-password").value = visit?.roomPassword ?? "";
    byId("password-row").hidden = !manifest.needs_password;
    byId("colours").hidden = watching;
    byId("choose-recording").hidden = byId("menu-recording").hidden = !watching;
    this.#listen();
    if (visit || link.name || (watching && !manifest.needs_password)) this.#enter();
    else byId("name").focus();
  }

  #listen() {
    byId("door-form").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#enter();
    });
    byId("cancel").addEventListener("click", () => {
      this.#send("leave");
      this.show("");
    });
    byId("reload").addEventListener("click", () => location.reload());
    for (const id of ["choose-recording", "menu-recording"]) {
      byId(id).addEventListener("click", () => byId("recording").click());
    }
    byId("recording").addEventListener("change", ({ target }) => {
      if (target.files.length) this.#openRecording(target.files[0]);
      target.value = "";
    });
    if (!watching) return;
    addEventListener("dragover", (event) => event.preventDefault());
    addEventListener("drop", (event) => {
      event.preventDefault();
      if (event.dataTransfer.files.length) this.#openRecording(event.dataTransfer.files[0]);
    });
  }

  #enter() {
    const visit = {
      name: byId("name").value.trim() || "spectator",
      password: byId("password").value,
      roomPassword: byId("room-password").value,
      choices: this.#choices,
    };
    if (byId("name").value.trim()) settings.set("name", visit.name);
    lastVisit({ ...visit, name: byId("name").value });
    this.#begin(watching ? "Tuning in…" : "Joining…", () => {
      const choices = Object.entries(this.#choices).map(([name, text]) => `${name}=${text}`);
      const colour = Number(settings.get("colour", 0));
      this.#send(watching ? "watch" : "join", { ...visit, choices, colour });
    });
  }

  async #openRecording(file) {
    byId("menu").close();
    if (file.size > MOST_RECORDING_MB * 1e6) {
      byId("leave").click();
      return this.show(`a browser opens recordings of at most ${MOST_RECORDING_MB} MB`);
    }
    const data = new Uint8Array(await file.arrayBuffer());
    this.#begin(`Opening ${file.name}…`, () => {
      this.#send("recording", { data, password: byId("password").value }, [data.buffer]);
    });
  }

  #begin(doing, action) {
    this.isEntering = true;
    setText("problem", "");
    byId("enter").hidden = true;
    byId("cancel").hidden = false;
    this.#whenLoaded = () => {
      this.wait(doing);
      action();
    };
    if (this.#isLoaded) this.#whenLoaded();
  }

  progress(loaded, total) {
    if (loaded >= total) return this.wait("Starting…");
    byId("progress").value = (DOWNLOADED * loaded) / total;
    setText("doing", `Loading: ${(loaded / 1e6).toFixed(1)} of ${(total / 1e6).toFixed(1)} MB`);
  }

  wait(doing) {
    byId("loading").hidden = false;
    byId("progress").value = this.#isLoaded ? 0.95 : DOWNLOADED;
    setText("doing", String(doing));
  }

  loaded() {
    this.#isLoaded = true;
    byId("loading").hidden = true;
    if (this.isEntering) this.#whenLoaded();
  }

  describe({ tagline, colours, choices, limits }) {
    setText("tagline", String(tagline));
    byId("name").maxLength = limits.name;
    if (watching) return;
    byId("colours").replaceChildren(...colours.map(swatch));
    byId("choices").replaceChildren(...choices.map((choice) => this.#choiceRow(choice)));
  }

  #choiceRow({ name, value, options }) {
    const field = element(options.length ? "select" : "input");
    field.append(...options.map((option) => new Option(caption(option), option)));
    field.value = this.#choices[name] ?? value;
    field.addEventListener("change", () => (this.#choices[name] = field.value));
    return element("label", "", caption(name), field);
  }

  /** After a refusal, a lost connection or leaving. */
  show(problem) {
    this.isEntering = false;
    if (!problem) lastVisit(null);
    setText("problem", sentence(problem));
    byId("door").hidden = byId("enter").hidden = false;
    byId("cancel").hidden = true;
    byId("loading").hidden = this.#isLoaded;
    if (problem) {
      byId("password-row").hidden = false;
      byId("room-password-row").hidden = watching;
    }
    byId("enter").focus();
  }

  /** Nothing but reloading can help. */
  fail(problem) {
    this.isEntering = false;
    for (const part of byId("door-form").children) {
      part.hidden = !["title", "problem", "reload"].includes(part.id);
    }
    setText("problem", problem.includes("\n") ? problem : sentence(problem));
    byId("door").hidden = false;
  }

  hide() {
    this.isEntering = false;
    byId("door").hidden = true;
  }
}

function swatch(colour, index) {
  const radio = Object.assign(element("input"), { type: "radio", name: "colour" });
  radio.checked = index === settings.get("colour", 0);
  radio.ariaLabel = `Colour ${index + 1}`;
  radio.style.background = cssColour(colour);
  radio.addEventListener("change", () => settings.set("colour", index));
  return radio;
}
