// Plays what the worker orders: sounds, hums and commentary. A worker has no AudioContext.
import { RATE, channelsOf } from "./waves.js";

const MOST_VOICES = 24;
const MOST_SOUNDS = 1024;
const MOST_HUMS = 4;
const GLIDE_SECONDS = 0.04;
const HUM_SECONDS = 0.5; // A hum that is not renewed fades, as in a background tab.
const ENGINE_HARMONICS = [1, 2, 3, 4, 6, 8, 12];
const SPEECH_SLACK = 0.1; // A chunk that is due within so many seconds of the last one's end joins it.

export class Mixer {
  #context = null;
  #master;
  #volume = 1;
  #sounds = new Map(); // By number: {recipe, buffer, volume}
  #voices = new Set(); // {number, source, fader}
  #hums = new Map();
  #speech = new Set();
  #speechEnd = 0;
  #speechQueue = Promise.resolve();
  #hushes = 0;

  constructor() {
    // A browser plays nothing until the page has been used.
    for (const type of ["click", "pointerup", "keydown"]) {
      addEventListener(type, () => this.#context?.resume(), { capture: true });
    }
  }

  get isBlocked() {
    return this.#context?.state === "suspended";
  }

  setVolume(volume) {
    this.#volume = volume ** 2;
    if (this.#context) this.#master.gain.value = this.#volume;
  }

  obey(orders) {
    for (const [name, ...values] of orders) {
      if (Object.hasOwn(this.#orders, name)) this.#orders[name](...values);
    }
  }

  #orders = {
    define: (number, recipe) => {
      if (this.#sounds.size < MOST_SOUNDS) this.#sounds.set(number, { recipe, volume: 1 });
    },
    free: (number) => this.#sounds.delete(number),
    volume: (number, volume) => {
      if (this.#sounds.has(number)) this.#sounds.get(number).volume = volume;
      for (const { fader } of this.#voicesOf(number)) fader.gain.value = volume;
    },
    play: (...values) =>
      this.#play(...values).catch((error) => console.warn("cannot play a sound:", error)),
    stop: (number, seconds) => {
      for (const voice of this.#voicesOf(number)) {
        this.#voices.delete(voice);
        voice.fader.gain.setTargetAtTime(0, this.#context.currentTime, seconds / 3 + 0.005);
        if (voice.source.buffer) voice.source.stop(this.#context.currentTime + seconds + 0.02);
      }
    },
    hums: (hums) => this.#hum(hums.slice(0, MOST_HUMS)),
    speech: (ogg, wait) => this.#speak(ogg, wait),
    hush: () => {
      this.#hushes++;
      for (const source of this.#speech) source.stop();
    },
  };

  #voicesOf(number) {
    return [...this.#voices].filter((voice) => number === voice.number || !number);
  }

  #open() {
    if (!this.#context) {
      this.#context = new AudioContext();
      this.#master = new GainNode(this.#context, { gain: this.#volume });
      this.#master
        .connect(new DynamicsCompressorNode(this.#context))
        .connect(this.#context.destination);
    }
    return this.#context;
  }

  /** A node that leads to the speakers through a gain for each side, which are its `sides`. */
  #panned() {
    const context = this.#context;
    const input = new GainNode(context, { channelCount: 2, channelCountMode: "explicit" });
    const splitter = input.connect(new ChannelSplitterNode(context, { numberOfOutputs: 2 }));
    const merger = new ChannelMergerNode(context, { numberOfInputs: 2 });
    const sides = [0, 1].map((side) => {
      const node = splitter.connect(new GainNode(context, { gain: 0 }), side);
      node.connect(merger, 0, side);
      return node.gain;
    });
    merger.connect(this.#master);
    return { input, sides, disconnect: () => merger.disconnect() };
  }

  async #bufferOf(recipe) {
    if (recipe[0] === "file") return this.#context.decodeAudioData(recipe[1].slice().buffer);
    const channels = channelsOf(recipe);
    const buffer = this.#context.createBuffer(channels.length, channels[0].length || 1, RATE);
    channels.forEach((channel, index) => buffer.copyToChannel(channel, index));
    return buffer;
  }

  async #play(number, left, right, loops, mostSeconds) {
    const context = this.#open();
    const sound = this.#sounds.get(number);
    if (!sound || this.#voices.size >= MOST_VOICES || (this.isBlocked && !loops)) return;
    const source = new AudioBufferSourceNode(context, { loop: loops !== 0 });
    const { input: fader, sides, disconnect } = this.#panned();
    const voice = { number, source, fader };
    const finish = () => {
      this.#voices.delete(voice);
      disconnect();
    };
    [sides[0].value, sides[1].value, fader.gain.value] = [left, right, sound.volume];
    this.#voices.add(voice);
    try {
      source.buffer = await (sound.buffer ??= this.#bufferOf(sound.recipe));
    } finally {
      if (!source.buffer || !this.#voices.has(voice)) finish();
    }
    if (!this.#voices.has(voice)) return; // It was stopped while it was decoded.
    source.addEventListener("ended", finish);
    source.connect(fader);
    source.start();
    const seconds = Math.min(
      mostSeconds || Infinity,
      loops > 0 ? (loops + 1) * source.buffer.duration : Infinity,
    );
    if (seconds < Infinity) source.stop(context.currentTime + seconds);
  }

  #newHum(hertz) {
    const [real, imaginary] = [Math.sin, Math.cos].map((part) => {
      const terms = new Float32Array(ENGINE_HARMONICS.at(-1) + 1);
      for (const k of ENGINE_HARMONICS) terms[k] = part(k * k) / k ** 1.1 / 2.5;
      return terms;
    });
    const periodicWave = this.#context.createPeriodicWave(real, imaginary, {
      disableNormalization: true,
    });
    const oscillator = new OscillatorNode(this.#context, { periodicWave, frequency: hertz });
    const { input, sides, disconnect } = this.#panned();
    oscillator.connect(input);
    oscillator.addEventListener("ended", disconnect);
    oscillator.start();
    return { oscillator, sides };
  }

  #hum(hums) {
    const now = this.#open().currentTime;
    if (this.isBlocked) return;
    const before = this.#hums;
    this.#hums = new Map();
    for (const [key, hertz, ...gains] of hums) {
      const hum = before.get(key) ?? this.#newHum(hertz);
      before.delete(key);
      this.#hums.set(key, hum);
      hum.oscillator.frequency.setTargetAtTime(hertz, now, GLIDE_SECONDS);
      hum.sides.forEach((gain, side) => {
        gain.cancelScheduledValues(now);
        gain.setTargetAtTime(gains[side], now, GLIDE_SECONDS);
        gain.setTargetAtTime(0, now + HUM_SECONDS, GLIDE_SECONDS);
      });
    }
    for (const { oscillator, sides } of before.values()) {
      for (const gain of sides) gain.setTargetAtTime(0, now, GLIDE_SECONDS);
      oscillator.stop(now + HUM_SECONDS);
    }
  }

  #speak(ogg, wait) {
    const context = this.#open();
    if (this.isBlocked || this.#speech.size >= MOST_VOICES) return;
    const [due, hushes] = [context.currentTime + wait, this.#hushes];
    const begin = (buffer) => {
      if (hushes !== this.#hushes) return;
      const start = Math.abs(due - this.#speechEnd) < SPEECH_SLACK ? this.#speechEnd : due;
      const late = Math.max(context.currentTime - start, 0);
      const source = new AudioBufferSourceNode(context, { buffer });
      this.#speechEnd = start + buffer.duration;
      this.#speech.add(source);
      source.addEventListener("ended", () => this.#speech.delete(source));
      source.connect(this.#master);
      source.start(start + late, late);
    };
    this.#speechQueue = this.#speechQueue
      .then(() => context.decodeAudioData(ogg.slice().buffer))
      .then(begin, (error) => console.warn("cannot play the commentary:", error));
  }
}
