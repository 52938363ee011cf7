// The lines of chat, and the field in which one is typed.
import { appendBounded, byId, cssColour, element, sentence, setText } from "./dom.js";

const MOST_LINES = 8;
const SHOWN_MS = 12_000; // After this a line is seen only while typing.
const KINDS = ["player", "team", "operator", "spectator"];

export class Chat {
  #toTeam = false;

  constructor(send) {
    const field = byId("chat-text");
    byId("open-chat").addEventListener("click", () => this.open(false));
    field.addEventListener("blur", () => this.close());
    field.addEventListener("keydown", ({ key }) => key === "Escape" && this.close());
    byId("chat-form").addEventListener("submit", (event) => {
      event.preventDefault();
      if (field.value.trim()) send("say", { text: field.value, team: this.#toTeam });
      field.value = "";
      this.close();
    });
  }

  setLimit(characters) {
    byId("chat-text").maxLength = characters;
  }

  open(toTeam) {
    this.#toTeam = toTeam;
    setText("unsaid", "");
    byId("chat-form").hidden = false;
    byId("chat-text").placeholder = toTeam ? "To your team" : "Say something";
    byId("chat-text").focus();
  }

  close() {
    byId("chat-text").blur();
    byId("chat-form").hidden = true;
  }

  refused(text, problem) {
    this.open(this.#toTeam);
    byId("chat-text").value = text;
    setText("unsaid", sentence(problem));
  }

  add({ name, text, kind, colour }) {
    const speaker = element(
      "b",
      "",
      element("bdi", "", name),
      kind === "team" ? " to the team:" : ":",
    );
    if (colour && kind !== "operator") speaker.style.color = cssColour(colour);
    const line = element(
      "li",
      KINDS.includes(kind) ? kind : "",
      speaker,
      " ",
      element("bdi", "", text),
    );
    appendBounded(byId("said"), line, MOST_LINES);
    setTimeout(() => line.classList.add("old"), SHOWN_MS);
  }

  clear() {
    this.close();
    byId("said").replaceChildren();
  }
}
