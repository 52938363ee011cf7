// Reads the keyboard, the mouse, fingers on the picture and gamepads. The worker is sent lists:
//   key NAME DOWN, text TEXT, move X Y RIGHT DOWN, button NUMBER DOWN X Y, pad NUMBER DOWN,
//   axis NUMBER VALUE, touch ACTION LEVEL, release
// Places are in CSS pixels of the picture. Names and numbers are SDL's, so a key is known by its
// place on the keyboard.
import { byId } from "./dom.js";

const KEY_NAMES = {
  Enter: "RETURN",
  Equal: "EQUALS",
  BracketLeft: "LEFTBRACKET",
  BracketRight: "RIGHTBRACKET",
  Quote: "APOSTROPHE",
  Backquote: "GRAVE",
  IntlBackslash: "NONUSBACKSLASH",
  ContextMenu: "MENU",
  NumpadAdd: "KP_PLUS",
  NumpadSubtract: "KP_MINUS",
  NumpadDecimal: "KP_PERIOD",
  NumpadEqual: "KP_EQUALS",
  ControlLeft: "LCTRL",
  ControlRight: "RCTRL",
  ShiftLeft: "LSHIFT",
  ShiftRight: "RSHIFT",
  AltLeft: "LALT",
  AltRight: "RALT",
  MetaLeft: "LSUPER",
  MetaRight: "RSUPER",
};
const MOUSE_BUTTONS = [1, 2, 3, 6, 7];
const WHEEL_UP = 4;
const WHEEL_DOWN = 5;
const NOTCH_PIXELS = 50; // A touchpad scrolls in small steps, which are added up.
const TOUCH_LOOK = 2.5; // A thumb has less room than a mouse.

// SDL's number for each button of the Gamepad API's standard layout. 6 and 7 are the triggers.
const PAD_BUTTONS = [0, 1, 2, 3, 9, 10, null, null, 4, 6, 7, 8, 11, 12, 13, 14, 5];
const PAD_ACTIONS = { 0: "confirm", 4: "scores", 6: "menu" };
const PAGE_ACTIONS = ["chat", "team_chat", "scores"];

function keyName(code) {
  const short = code.replace(/^(Key|Digit|Arrow)/, "").replace(/^Numpad(?=\d)/, "KP");
  return KEY_NAMES[code] ?? short.replace(/^Numpad/, "KP_").toUpperCase();
}

export class Input {
  #stage;
  #send;
  #act;
  #controls = { actions: [] };
  #state = null;
  #scrolled = 0;
  #fingers = new Map();
  #padLevels = [];

  /** `act(action, down)` is called for what the page does itself, such as opening the chat. */
  constructor(stage, send, act) {
    this.#stage = stage;
    this.#send = (...inputs) => this.#state && send(...inputs);
    this.#act = act;
    document.body.classList.toggle("touch", matchMedia("(pointer: coarse)").matches);
    const noteFinger = (event) =>
      event.pointerType === "touch" && document.body.classList.add("touch");
    addEventListener("pointerdown", noteFinger);
    addEventListener("keydown", (event) => this.#key(event, true));
    addEventListener("keyup", (event) => this.#key(event, false));
    addEventListener("blur", () => this.#release());
    addEventListener("focusin", ({ target }) => target.closest("form, dialog") && this.#release());
    addEventListener("gamepadconnected", () => this.#pollPads(), { once: true });
    document.addEventListener("pointerlockchange", () => this.#showPointer());
    this.#listenToMouse();
    this.#listenToFingers();
    byId("line-form").addEventListener("submit", (event) => {
      event.preventDefault();
      const line = byId("line").value;
      byId("line").value = "";
      if (line) this.#send(["text", line], ["key", "RETURN", true], ["key", "RETURN", false]);
    });
  }

  setControls(controls) {
    this.#controls = controls;
  }

  /** null while there is no match. */
  setState(state) {
    this.#state = state;
    this.#showPointer();
  }

  /** The character on each key, where the browser tells. */
  async layout() {
    const map = (await navigator.keyboard?.getLayoutMap().catch(() => null)) ?? [];
    return Object.fromEntries([...map].map(([code, character]) => [keyName(code), character]));
  }

  get #isAiming() {
    return Boolean(this.#state && this.#controls.mouseLook && !this.#state.lobby);
  }

  get #isLocked() {
    return document.pointerLockElement === this.#stage;
  }

  #showPointer() {
    if (this.#isLocked && !this.#isAiming) document.exitPointerLock();
    byId("aim").hidden = !this.#isAiming || this.#isLocked;
    const { pointer, mouseLook } = this.#controls;
    this.#stage.classList.toggle("no-pointer", !(pointer || mouseLook || this.#state?.lobby));
  }

  #release() {
    this.#send(["release"]);
    this.#act("scores", false);
  }

  #key(event, down) {
    const name = keyName(event.code);
    if (!this.#state) return;
    if (!down) this.#send(["key", name, false]);
    const onButton = event.target.closest("button") && ["RETURN", "SPACE", "TAB"].includes(name);
    if (onButton || event.target.closest("input, dialog")) return;
    const actions = this.#controls.actions.filter(({ inputs }) => inputs.includes(name));
    const usesControl = this.#controls.actions.some(({ inputs }) => inputs.includes("LCTRL"));
    if (event.metaKey || (event.ctrlKey && !event.altKey && !usesControl)) return;
    const own = this.#pageAction(name, actions);
    if (own || actions.length || (this.#state.typing && !/^F\d/.test(name))) event.preventDefault();
    if (own) {
      if (!event.repeat) this.#act(own, down);
    } else if (down) {
      this.#send(["key", name, true]);
      if (this.#state.typing && [...event.key].length === 1) this.#send(["text", event.key]);
    }
  }

  #pageAction(name, actions) {
    const { lobby, watch, typing } = this.#state;
    if (name === "ESCAPE") return "menu";
    if (lobby && !watch && ["RETURN", "SPACE"].includes(name)) return "confirm";
    const own = actions.find((action) => PAGE_ACTIONS.includes(action.name))?.name;
    return typing && own !== "scores" ? undefined : own;
  }

  #pixel({ clientX, clientY }) {
    const { left, top } = this.#stage.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  #listenToMouse() {
    const stage = this.#stage;
    const button = (event, down) => [
      "button",
      MOUSE_BUTTONS[event.button] ?? 0,
      down,
      ...this.#pixel(event),
    ];
    stage.addEventListener("contextmenu", (event) => event.preventDefault());
    stage.addEventListener("mousedown", (event) => {
      // A browser refuses for a moment after Esc, and the notice then stays.
      if (this.#isAiming && !this.#isLocked) stage.requestPointerLock()?.catch(() => {});
      else this.#send(button(event, true));
    });
    addEventListener("mouseup", (event) => this.#send(button(event, false)));
    addEventListener("mousemove", (event) => {
      const looks =
        this.#isLocked || (this.#state?.watch && event.buttons && event.target === stage);
      const motion = looks ? [event.movementX, event.movementY] : [0, 0];
      this.#send(["move", ...this.#pixel(event), ...motion]);
    });
    stage.addEventListener("wheel", (event) => this.#scroll(event), { passive: true });
  }

  #scroll(event) {
    this.#scrolled += event.deltaMode ? Math.sign(event.deltaY) * NOTCH_PIXELS : event.deltaY;
    if (Math.abs(this.#scrolled) < NOTCH_PIXELS) return;
    const notch = this.#scrolled < 0 ? WHEEL_UP : WHEEL_DOWN;
    this.#scrolled = 0;
    this.#send(...[true, false].map((down) => ["button", notch, down, ...this.#pixel(event)]));
  }

  /** A finger on the picture is the left mouse button, or looks round where the mouse would. */
  #listenToFingers() {
    const looks = () => this.#isAiming || this.#state?.watch;
    const on = (type, handle) =>
      this.#stage.addEventListener(type, (event) => event.pointerType !== "mouse" && handle(event));
    on("pointerdown", (event) => {
      event.preventDefault(); // Or a mouse's events would follow.
      document.activeElement.blur();
      this.#fingers.set(event.pointerId, event);
      if (!looks()) this.#send(["button", 1, true, ...this.#pixel(event)]);
    });
    on("pointermove", (event) => {
      const last = this.#fingers.get(event.pointerId);
      if (!last) return;
      this.#fingers.set(event.pointerId, event);
      const steps = [event.clientX - last.clientX, event.clientY - last.clientY];
      const motion = steps.map((step) => (looks() ? step * TOUCH_LOOK : 0));
      this.#send(["move", ...this.#pixel(event), ...motion]);
    });
    for (const type of ["pointerup", "pointercancel"]) {
      on(type, (event) => {
        this.#fingers.delete(event.pointerId);
        if (!looks()) this.#send(["button", 1, false, ...this.#pixel(event)]);
      });
    }
  }

  /** Of several gamepads, the one that is pushed furthest counts. */
  #pollPads() {
    requestAnimationFrame(() => this.#pollPads());
    const pads = navigator.getGamepads().filter(Boolean);
    const furthest = (read) =>
      pads.map((pad) => read(pad) ?? 0).reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a), 0);
    const axes = [0, 1, 2, 3].map((axis) => furthest((pad) => pad.axes[axis]));
    const triggers = [6, 7].map((index) => furthest((pad) => pad.buttons[index]?.value));
    const inputs = [...axes, ...triggers].map((value, axis) => ["axis", axis, value]);
    PAD_BUTTONS.forEach((button, index) => {
      if (button !== null)
        inputs.push(["pad", button, pads.some((pad) => pad.buttons[index]?.pressed)]);
    });
    inputs.forEach((input, index) => {
      const [kind, number, level] = input;
      if (Number(level) === (this.#padLevels[index] ?? 0)) return;
      this.#padLevels[index] = Number(level);
      if (!byId("menu").open || !level) this.#send(input);
      if (this.#state && kind === "pad" && PAD_ACTIONS[number])
        this.#act(PAD_ACTIONS[number], level);
    });
  }
}
