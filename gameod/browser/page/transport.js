// A spectator's controls: pausing, the timeline with its marks, the speed and the camera.
import { byId, element, fill, setText } from "./dom.js";

const IDLE_MS = 5000; // The controls fade so long after the last key or move of the mouse.

function clock(seconds) {
  const whole = Math.floor(Math.max(seconds, 0));
  const parts = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  const [first, ...rest] = parts[0] ? parts : parts.slice(1);
  return [first, ...rest.map((part) => String(part).padStart(2, "0"))].join(":");
}

/** What is being shown, in pieces that are each [class, text]. */
export function watchTag({ title, live, behind, paused, replay, legend, clock: seconds }) {
  let state = ["alarm", "LIVE"];
  if (paused) state = ["gold", "PAUSED"];
  else if (replay) state = ["gold", "REPLAY"];
  else if (!live) state = ["gold", "RECORDING"];
  else if (behind) state = ["gold", `${clock(behind)} BEHIND`];
  const subject = legend.map(([text]) => text).join(" ") || title;
  return [state, ["", ` ${clock(seconds)}`], ["muted", subject && `  ${subject}`]];
}

export class Transport {
  #order;
  #isDragged = false;
  #idleTimer;

  constructor(order) {
    this.#order = order;
    const place = byId("place");
    for (const button of document.querySelectorAll("[data-order]")) {
      button.addEventListener("click", () => order(button.dataset.order));
    }
    place.addEventListener("input", () => order("seek", Number(place.value)));
    place.addEventListener("pointerdown", () => (this.#isDragged = true));
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, () => {
        this.#isDragged = false;
        place.blur();
      });
    }
    for (const type of ["pointermove", "keydown"]) addEventListener(type, () => this.#wake());
  }

  #wake() {
    document.body.classList.remove("idle");
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => document.body.classList.add("idle"), IDLE_MS);
  }

  show(watch) {
    if (watch && byId("transport").hidden) this.#wake();
    byId("transport").hidden = !watch;
    if (!watch) return;
    const { live, behind, seconds, span, paused, speed, camera, marks } = watch;
    const [min, max] = span;
    if (!this.#isDragged) Object.assign(byId("place"), { min, max, value: seconds });
    setText(
      "time",
      live ? (behind ? `−${clock(behind)}` : "") : `${clock(seconds)} / ${clock(max)}`,
    );
    setText("speed", `${speed}×`);
    byId("pause").classList.toggle("paused", paused);
    byId("pause").ariaLabel = paused ? "Play" : "Pause";
    byId("to-live").hidden = !live;
    byId("to-live").ariaPressed = !behind && !paused;
    for (const button of byId("cameras").children) {
      button.ariaPressed = button.dataset.order === camera;
    }
    fill("marks", marks, () => marks.map((mark) => this.#markButton(mark)));
    marks.forEach(([at], index) => {
      const share = Math.max(at - min, 0) / (max - min || 1);
      byId("marks").children[index].style.left = `${100 * share}%`;
    });
  }

  #markButton([at, type]) {
    const button = element("button");
    button.title = button.ariaLabel = String(type).replaceAll("_", " ");
    button.tabIndex = -1;
    button.addEventListener("click", () => this.#order("seek", Number(at)));
    return button;
  }
}
