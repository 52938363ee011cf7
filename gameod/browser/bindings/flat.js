// Carries out the commands of the stand-in for pygame, on one canvas for each of its surfaces.
// A colour is 0xRRGGBBAA. A source is [number, left, top, width, height, transparent, colour key].

const WINDOW = 0;
const MOST_SPARE = 8; // Canvases kept for reuse, since games make some anew in each frame.
const MOST_CACHED = 1024;
const LARGEST_CACHED = 512; // The height of the tallest shape whose path is kept.
const EVERYWHERE = { left: 0, top: 0, right: Infinity, bottom: Infinity };

// pygame's blend flags. Those that leave alpha alone have an equal in a canvas, but for subtracting.
const add = (a, b) => a + b;
const subtract = (a, b) => a - b;
const multiply = (a, b) => (a * b + 255) >> 8;
const BLENDS = {
  1: { channels: 3, mix: add, operation: "lighter" },
  2: { channels: 3, mix: subtract },
  3: { channels: 3, mix: multiply, operation: "multiply" },
  4: { channels: 3, mix: Math.min, operation: "darken" },
  5: { channels: 3, mix: Math.max, operation: "lighten" },
  6: { channels: 4, mix: add, operation: "lighter", keepsSource: true },
  7: { channels: 4, mix: subtract },
  8: { channels: 4, mix: multiply, operation: "multiply" },
  9: { channels: 4, mix: Math.min, operation: "darken" },
  16: { channels: 4, mix: Math.max, operation: "lighten", keepsSource: true },
};

const sheets = new Map();
const images = new Map();
const paths = new Map();
const styles = new Map();
const spare = [];
const ruler = new OffscreenCanvas(1, 1).getContext("2d");
let windowContext; // Firefox gives that of a canvas on the screen only once.
let shapes;
let target; // {sheet, context, x, y, area, transparent}

/** A canvas, with what has been derived from its pixels since they last changed. */
class Sheet {
  constructor(context) {
    this.canvas = context.canvas;
    this.context = context;
    this.derived = new Map();
    this.blank = true;
  }

  changed() {
    this.blank = false;
    if (this.derived.size) this.derived.clear();
  }
}

function newSheet(width, height) {
  [width, height] = [Math.max(width, 1), Math.max(height, 1)];
  const index = spare.findIndex(({ canvas }) => canvas.width === width && canvas.height === height);
  if (index < 0) return new Sheet(new OffscreenCanvas(width, height).getContext("2d"));
  const [{ context }] = spare.splice(index, 1);
  context.clearRect(0, 0, width, height);
  return new Sheet(context);
}

function cached(cache, key, make) {
  if (!cache.has(key)) {
    if (cache.size >= MOST_CACHED) cache.clear();
    cache.set(key, make());
  }
  return cache.get(key);
}

function style(colour) {
  return cached(styles, colour, () => "#" + (colour >>> 0).toString(16).padStart(8, "0"));
}

/** The source's canvas without its colour key, or without its alpha if it must be `opaque`. */
function canvasOf([number, , , , , transparent, key], opaque = false) {
  const { canvas, context, derived } = sheets.get(number);
  opaque &&= transparent;
  if (key === null && !opaque) return canvas;
  return cached(derived, `${key} ${opaque}`, () => {
    const image = context.getImageData(0, 0, canvas.width, canvas.height);
    const { data } = image;
    for (let at = 0; at < data.length; at += 4) {
      if (((data[at] << 16) | (data[at + 1] << 8) | data[at + 2]) === key) data[at + 3] = 0;
      else if (opaque) data[at + 3] = 255;
    }
    const made = new OffscreenCanvas(canvas.width, canvas.height);
    made.getContext("2d").putImageData(image, 0, 0);
    return made;
  });
}

function composed(operation, draw) {
  target.context.globalCompositeOperation = operation;
  draw();
  target.context.globalCompositeOperation = "source-over";
}

/** pygame replaces pixels with a colour that is not opaque, where a canvas would blend them. */
function paint(colour, draw) {
  const { context, transparent } = target;
  if (transparent && (colour & 255) < 255 && !target.sheet.blank) {
    context.fillStyle = "#000";
    composed("destination-out", draw);
  }
  if (transparent && !(colour & 255)) return;
  context.fillStyle = style(transparent ? colour : colour | 255);
  draw();
}

/** The slow way, for what a canvas has no operation for. `change` is given the RGBA bytes. */
function changePixels(x, y, width, height, change) {
  const image = target.context.getImageData(target.x + x, target.y + y, width, height);
  change(image.data);
  target.context.putImageData(image, target.x + x, target.y + y);
}

/** `source` holds one pixel for all, or one for each. */
function blendPixels(x, y, width, height, { channels, mix }, source) {
  const count = target.transparent ? channels : 3;
  const step = source.length === 4 ? 0 : 1;
  changePixels(x, y, width, height, (data) => {
    for (let at = 0; at < data.length; at += 4) {
      for (let channel = 0; channel < count; channel++) {
        data[at + channel] = mix(data[at + channel], source[at * step + channel]);
      }
    }
  });
}

function release() {
  target?.context.restore();
  target = null;
}

// The commands that change the target's pixels.
const DRAWING = {
  fill(colour, x, y, width, height, flags) {
    const draw = () => target.context.fillRect(x, y, width, height);
    const blend = BLENDS[flags];
    if (!blend && target.transparent && !(colour & 255)) {
      target.context.clearRect(x, y, width, height);
    } else if (!blend) {
      paint(colour, draw);
    } else if (blend.operation && !target.transparent) {
      composed(blend.operation, () => paint(colour, draw));
    } else {
      const pixel = [24, 16, 8, 0].map((shift) => (colour >>> shift) & 255);
      blendPixels(x, y, width, height, blend, pixel);
    }
  },

  blit(source, left, top, x, y, width, height, alpha, flags) {
    const { context, transparent, sheet } = target;
    const from = [source[1] + left, source[2] + top, width, height];
    const draw = (canvas) => context.drawImage(canvas, ...from, x, y, width, height);
    const blend = BLENDS[flags];
    if (!blend || (blend.keepsSource && sheet.blank)) {
      context.globalAlpha = blend ? 1 : alpha / 255;
      draw(canvasOf(source));
      context.globalAlpha = 1;
    } else if (blend.operation && !transparent) {
      composed(blend.operation, () => draw(canvasOf(source, true)));
    } else {
      const { data } = sheets.get(source[0]).context.getImageData(...from);
      blendPixels(x, y, width, height, blend, data);
    }
  },

  replace(source, x, y, width, height) {
    if (!(width && height)) return;
    target.context.clearRect(x, y, width, height);
    DRAWING.blit(source, 0, 0, x, y, width, height, 255, 0);
  },

  shape(colour, x, y, name, width, height, ...more) {
    const { context, area } = target;
    const make = (seen) => shapes[name](seen, width, height, ...more);
    const path =
      height <= LARGEST_CACHED
        ? cached(paths, `${name} ${width} ${height} ${more}`, () => make(EVERYWHERE))
        : make({ top: area.top - y, bottom: area.bottom - y });
    context.translate(x, y);
    paint(colour, () => context.fill(path));
    context.translate(-x, -y);
  },

  polygon(colour, xs, ys) {
    const path = shapes.polygon(target.area, xs, ys);
    paint(colour, () => target.context.fill(path));
  },

  lines(colour, xs, ys, thickness) {
    const path = shapes.lines(target.area, xs, ys, thickness);
    paint(colour, () => target.context.fill(path));
  },

  smoothLines(colour, points) {
    const { context } = target;
    context.beginPath();
    for (const [x, y] of points) context.lineTo(x + 0.5, y + 0.5);
    context.strokeStyle = style(colour | 255);
    context.stroke();
  },

  text(colour, font, text, x, y) {
    target.context.font = font;
    target.context.fillStyle = style(colour);
    target.context.fillText(text, x, y);
  },

  transform(source, stretchX, stretchY, degrees, smooth) {
    const { context, area } = target;
    const [, left, top, width, height] = source;
    context.save();
    context.imageSmoothingEnabled = smooth;
    // Below half its size, a bilinear filter would skip pixels.
    context.imageSmoothingQuality = Math.min(stretchX, stretchY) < 0.5 ? "high" : "low";
    context.translate(area.right / 2, area.bottom / 2);
    context.rotate((-degrees * Math.PI) / 180);
    context.scale(stretchX, stretchY);
    const from = [left, top, width, height];
    context.drawImage(canvasOf(source), ...from, -width / 2, -height / 2, width, height);
    context.restore();
  },

  grayscale() {
    const { width, height } = target.sheet.canvas;
    changePixels(0, 0, width, height, (data) => {
      for (let at = 0; at < data.length; at += 4) {
        data.fill(0.299 * data[at] + 0.587 * data[at + 1] + 0.114 * data[at + 2], at, at + 3);
      }
    });
  },
};

const COMMANDS = {
  create(number, width, height) {
    release();
    if (number === WINDOW) Object.assign(windowContext.canvas, { width, height });
    sheets.set(number, number === WINDOW ? new Sheet(windowContext) : newSheet(width, height));
  },

  free(number) {
    const sheet = sheets.get(number);
    if (sheet === target?.sheet) release();
    sheets.delete(number);
    if (spare.push(sheet) > MOST_SPARE) spare.shift();
  },

  target(number, x, y, left, top, width, height, transparent) {
    release();
    const sheet = sheets.get(number);
    const { context, canvas } = sheet;
    const area = { left, top, right: left + width, bottom: top + height };
    target = { sheet, context, x, y, area, transparent };
    context.save();
    context.translate(x, y);
    if (width < canvas.width || height < canvas.height) {
      context.beginPath();
      context.rect(left, top, width, height);
      context.clip();
    }
  },
};

/** `canvas` is the one on the screen, and `shapesModule` is shapes.js. */
export function open(canvas, shapesModule) {
  windowContext = canvas.getContext("2d");
  shapes = shapesModule;
}

export function run(json) {
  for (const [name, ...values] of JSON.parse(json)) {
    if (name in COMMANDS) {
      COMMANDS[name](...values);
    } else {
      DRAWING[name](...values);
      target.sheet.changed();
    }
  }
  release();
}

export function readPixels(number, x, y, width, height) {
  return sheets.get(number).context.getImageData(x, y, width, height).data;
}

// Each `bytes` below is a proxy of Python's.

export function putPixels(number, bytes) {
  const sheet = sheets.get(number);
  const image = new ImageData(new Uint8ClampedArray(bytes.toJs()), sheet.canvas.width);
  sheet.context.putImageData(image, 0, 0);
  sheet.changed();
}

/** What cannot be decoded is left out, so that loading it fails where the game does so. */
export function decodeImage(key, bytes) {
  const options = { colorSpaceConversion: "none" };
  return createImageBitmap(new Blob([bytes.toJs()]), options).then(
    (bitmap) => void images.set(key, bitmap),
    () => {},
  );
}

export function forgetImage(key) {
  images.delete(key);
}

export function imageSize(key) {
  const image = images.get(key);
  return image && [image.width, image.height];
}

export function putImage(number, key) {
  const sheet = sheets.get(number);
  sheet.context.drawImage(images.get(key), 0, 0);
  sheet.changed();
}

export function addFont(family, bytes) {
  (self.fonts ?? self.document.fonts).add(new FontFace(family, bytes.toJs()));
}

/** The fields of `Measures` in the stand-in, as JSON. */
export function measure(font, text) {
  ruler.font = font;
  const box = ruler.measureText(text);
  return JSON.stringify([
    box.width,
    -box.actualBoundingBoxLeft,
    box.actualBoundingBoxRight,
    box.actualBoundingBoxAscent,
    -box.actualBoundingBoxDescent,
    box.fontBoundingBoxAscent,
    box.fontBoundingBoxDescent,
  ]);
}
