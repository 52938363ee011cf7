// Makes samples of the recipes in screen/waves.py. The formulas are those of ui/toolkit/waves.py.

export const RATE = 44_100;
const MOST_SAMPLES = 120 * RATE;
const ATTACK_SAMPLES = 150;

function samples(count, valueAt) {
  if (!(count <= MOST_SAMPLES)) throw new RangeError("a generated sound is too long");
  const made = new Float32Array(count);
  for (let index = 0; index < count; index++) made[index] = valueAt(index);
  return made;
}

function decay(index, count) {
  return Math.min(index / ATTACK_SAMPLES, 1) * (1 - index / Math.max(count - 1, 1)) ** 2;
}

function combined(first, second, operation) {
  const [a, b] = [generate(first), generate(second)];
  return samples(a.length, (index) => operation(a[index], b[index]));
}

const RECIPES = {
  tone(count, hertz, endHertz) {
    let phase = 0;
    return samples(count, (index) => {
      phase +=
        (2 * Math.PI * hertz * (endHertz / hertz) ** (index / Math.max(count - 1, 1))) / RATE;
      const value = Math.sin(phase) + 0.3 * Math.sin(2 * phase) + 0.15 * Math.sin(3 * phase);
      return (value * decay(index, count)) / 3;
    });
  },
  noise(count, dullness) {
    const points = samples(Math.floor(count / dullness) + 2, () => 2 * Math.random() - 1);
    return samples(count, (index) => {
      const before = Math.floor(index / dullness);
      const share = index / dullness - before;
      return (points[before] * (1 - share) + points[before + 1] * share) * decay(index, count);
    });
  },
  join(...recipes) {
    const parts = recipes.map(generate);
    const count = parts.reduce((sum, part) => sum + part.length, 0);
    const made = samples(count, () => 0);
    parts.reduce((at, part) => (made.set(part, at), at + part.length), 0);
    return made;
  },
  slice(recipe, start, step, count) {
    const whole = generate(recipe);
    return samples(count, (index) => whole[start + index * step]);
  },
  constant: (count, value) => samples(count, () => value),
  add: (first, second) => combined(first, second, (a, b) => a + b),
  multiply: (first, second) => combined(first, second, (a, b) => a * b),
};

export function generate([name, ...values]) {
  return RECIPES[name](...values);
}

/** The channels of a recipe, which may also be [float32, bytes, channels] or [int16, bytes]. */
export function channelsOf(recipe) {
  const [name, bytes, count = 2] = recipe;
  if (name !== "float32" && name !== "int16") return [generate(recipe)];
  const { buffer } = bytes.slice();
  const [all, scale] =
    name === "int16" ? [new Int16Array(buffer), 32_768] : [new Float32Array(buffer), 1];
  const channel = (number) =>
    samples(all.length / count, (index) => all[index * count + number] / scale);
  return count === 1 ? [channel(0)] : [channel(0), channel(1)];
}
