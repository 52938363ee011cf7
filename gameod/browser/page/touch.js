// Makes touch controls of a game's actions, by the keys and the gamepad's inputs that they have.
import { element } from "./dom.js";

const WAYS = { left: [-1, 0], right: [1, 0], up: [0, -1], down: [0, 1] };
const LETTERS = { left: "A", right: "D", up: "W", down: "S" };
const MOST_BUTTONS = 9;
const DEAD_ZONE = 0.2;
const FULL_AT = 0.7; // So that a stick held aslant holds both its directions fully.

/** The action for each way that has one, by the first of the namings that gives any. */
function directions(actions, ...namings) {
  for (const inputOf of namings) {
    const found = Object.keys(WAYS)
      .map((way) => [way, actions.find(({ inputs }) => inputs.includes(inputOf(way)))])
      .filter(([, action]) => action);
    if (found.length >= 2) return new Map(found);
  }
  return new Map();
}

/** Calls `change` with each event of the finger that is on `control`, and with null as it lifts. */
function follow(control, change) {
  let finger = null;
  control.addEventListener("contextmenu", (event) => event.preventDefault());
  control.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    finger = event.pointerId;
    control.setPointerCapture(finger);
    control.classList.add("held");
    change(event);
  });
  control.addEventListener("pointermove", (event) => event.pointerId === finger && change(event));
  for (const type of ["pointerup", "pointercancel"]) {
    control.addEventListener(type, (event) => {
      if (event.pointerId !== finger) return;
      finger = null;
      control.classList.remove("held");
      change(null);
    });
  }
}

function button(action, send) {
  const made = element("button", "", action.label);
  made.tabIndex = -1;
  follow(made, (event) => send(["touch", action.name, event ? 1 : 0]));
  return made;
}

function stick(ways, send) {
  const knob = element("div");
  const made = element("div", "stick", knob);
  follow(made, (event) => {
    const { left, top, width } = made.getBoundingClientRect();
    const radius = width / 2;
    let [x, y] = event ? [event.clientX - left - radius, event.clientY - top - radius] : [0, 0];
    const reach = Math.max(Math.hypot(x, y), radius);
    [x, y] = [x / reach, y / reach];
    knob.style.translate = `${x * radius * FULL_AT}px ${y * radius * FULL_AT}px`;
    for (const [way, action] of ways) {
      const pushed = x * WAYS[way][0] + y * WAYS[way][1];
      const level = (pushed - DEAD_ZONE) / (FULL_AT - DEAD_ZONE);
      send(["touch", action.name, Math.max(0, Math.min(level, 1))]);
    }
  });
  return made;
}

/** Directions go under the left thumb, and all else under the right. */
export function buildTouchControls(container, controls, send) {
  const actions = controls.actions.filter(({ name }) => controls.touchable.includes(name));
  const moves = directions(
    actions,
    (way) => `pad:stick_${way}`,
    (way) => LETTERS[way],
    (way) => way.toUpperCase(),
  );
  const looks = directions(actions, (way) => `pad:look_${way}`);
  const taken = [...moves.values(), ...looks.values()];
  // A finger on the picture is the left mouse button already.
  const isTap = ({ inputs }) =>
    controls.pointer && !controls.mouseLook && inputs.includes("mouse:left");
  const others = actions.filter((action) => !taken.includes(action) && !isTap(action));

  const left =
    moves.size > 2 ? [stick(moves, send)] : [...moves.values()].map((each) => button(each, send));
  const right = others.slice(0, MOST_BUTTONS).map((action) => button(action, send));
  if (looks.size > 2 && !controls.mouseLook) right.push(stick(looks, send));
  container.replaceChildren(element("div", "side", ...left), element("div", "side", ...right));
}
