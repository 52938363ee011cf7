// Builds elements. Text is only ever appended as text: the worker and the players are not trusted.

export const byId = (id) => document.getElementById(id);

/** A child that is not an element becomes text. */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.map((child) => (child instanceof Node ? child : String(child))));
  return made;
}

export function cssColour(channels) {
  const [red, green, blue] = channels.map(Number);
  return `rgb(${red} ${green} ${blue})`;
}

/** A line whose pieces are each [text, colour]. */
export function colouredSpans(spans) {
  return spans.map(([text, colour]) => {
    const span = element("bdi", "", `${text} `);
    span.style.color = cssColour(colour);
    return span;
  });
}

export function sentence(text) {
  const words = String(text).trim();
  return words && words[0].toUpperCase() + words.slice(1) + (/[.?!…]$/.test(words) ? "" : ".");
}

export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

const shown = new WeakMap();

/** Rebuilds only if `data` has changed, so that a click is not lost between press and release. */
export function fill(id, data, build) {
  const json = JSON.stringify(data);
  if (shown.get(byId(id)) === json) return;
  shown.set(byId(id), json);
  byId(id).replaceChildren(...build(data));
}

/** Appends, and drops the oldest children past `most`. */
export function appendBounded(list, child, most) {
  list.append(child);
  while (list.children.length > most) list.firstElementChild.remove();
}
