// Turns pygame's shapes into whole pixels. A canvas would smooth their edges, which would leave a
// fringe round a colour key. Each function returns a Path2D of rectangles. `area` is the part that
// can be seen, {left, top, right, bottom}, so that a huge shape costs no more than the surface.

/** `spansOf(y)` gives the start and end of each run of pixels in a row. Equal rows are merged. */
function fromRows(top, bottom, area, spansOf) {
  const path = new Path2D();
  const end = Math.min(bottom, area.bottom);
  let last = [];
  let since = 0;
  for (let y = Math.max(top, area.top); y <= end; y++) {
    const spans = y < end ? spansOf(y) : [];
    if (spans.length === last.length && spans.every((x, index) => x === last[index])) continue;
    for (let index = 0; index < last.length; index += 2) {
      const width = last[index + 1] - last[index];
      if (width > 0) path.rect(last[index], since, width, y - since);
    }
    last = spans;
    since = y;
  }
  return path;
}

/** `rowOf(y, inset)` gives a row of a convex shape that has been shrunk by `inset`, or null. */
function outlined(height, thickness, area, rowOf) {
  return fromRows(0, height, area, (y) => {
    const outer = rowOf(y, 0);
    const inner = thickness && rowOf(y, thickness);
    if (!outer) return [];
    return inner ? [outer[0], inner[0], inner[1], outer[1]] : outer;
  });
}

/** Half the width of an ellipse, at a height from its centre. */
function halfChord(across, down, height) {
  return across * Math.sqrt(Math.max(1 - (height / down) ** 2, 0));
}

export function ellipse(area, width, height, thickness) {
  return outlined(height, thickness, area, (y, inset) => {
    const across = width / 2 - inset;
    const down = height / 2 - inset;
    const fromCentre = Math.abs(y + 0.5 - height / 2);
    if (across <= 0 || fromCentre >= down) return null;
    const left = Math.round(width / 2 - halfChord(across, down, fromCentre));
    return [left, width - left];
  });
}

/** The radii are those of the top left, top right, bottom left and bottom right corners. */
export function roundedBox(area, width, height, thickness, ...radii) {
  const [topLeft, topRight, bottomLeft, bottomRight] = radii;
  const shrink = Math.min(
    1,
    width / Math.max(topLeft + topRight, bottomLeft + bottomRight),
    height / Math.max(topLeft + bottomLeft, topRight + bottomRight),
  );
  const cut = (radius, inset, depth) => {
    const reach = Math.floor(radius * shrink) - inset;
    return depth < reach ? Math.round(reach - halfChord(reach, reach, reach - depth)) : 0;
  };
  return outlined(height, thickness, area, (y, inset) => {
    const below = y + 0.5 - inset;
    const above = height - y - 0.5 - inset;
    if (below < 0 || above < 0 || width <= 2 * inset) return null;
    const left = Math.max(cut(topLeft, inset, below), cut(bottomLeft, inset, above));
    const right = Math.max(cut(topRight, inset, below), cut(bottomRight, inset, above));
    return [inset + left, width - inset - right];
  });
}

/** As in pygame, a thick line's ends are cut along an axis, not square to the line. */
function addLine(path, area, x, y, endX, endY, thickness) {
  const steep = Math.abs(endY - y) >= Math.abs(endX - x);
  const [along, side, endAlong, endSide] = steep ? [y, x, endY, endX] : [x, y, endX, endY];
  const slope = (endSide - side) / (endAlong - along || 1);
  const first = Math.max(Math.min(along, endAlong), steep ? area.top : area.left);
  const end = Math.min(Math.max(along, endAlong) + 1, steep ? area.bottom : area.right);
  const sideAt = (step) => Math.round(side + slope * (step - along)) - ((thickness - 1) >> 1);
  for (let start = first, step = first + 1; step <= end; step++) {
    if (step < end && sideAt(step) === sideAt(start)) continue;
    if (steep) path.rect(sideAt(start), start, thickness, step - start);
    else path.rect(start, sideAt(start), step - start, thickness);
    start = step;
  }
}

export function lines(area, xs, ys, thickness, path = new Path2D()) {
  for (let index = 1; index < xs.length; index++) {
    addLine(path, area, xs[index - 1], ys[index - 1], xs[index], ys[index], thickness);
  }
  return path;
}

export function polygon(area, xs, ys) {
  const top = ys.reduce((a, b) => Math.min(a, b));
  const bottom = ys.reduce((a, b) => Math.max(a, b));
  const inside = fromRows(top, bottom, area, (y) => {
    const crossings = [];
    for (let a = xs.length - 1, b = 0; b < xs.length; a = b++) {
      if (ys[a] <= y === ys[b] <= y) continue;
      crossings.push(Math.round(xs[a] + ((y - ys[a]) * (xs[b] - xs[a])) / (ys[b] - ys[a])));
    }
    return crossings.sort((a, b) => a - b);
  });
  return lines(area, [...xs, xs[0]], [...ys, ys[0]], 1, inside);
}
