// Records of streamed content, kept in IndexedDB. The client checks each hash when it reads one.
// No failure here ends play.

const DATABASE = "gameod-content";
const VERSION = 1;
const RECORDS = "records";
const LIMIT = 100e6; // bytes; the worker is handed all of them
const ROOM_AFTER_TRIMMING = 0.75;
const MAX_RECORD = 65535;
const OVERHEAD = 128; // what a record is taken to cost beyond its size

function finished(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function cost(rows) {
  return rows.reduce((sum, { record }) => sum + record.length + OVERHEAD, 0);
}

export class ContentCache {
  #database = null;
  #size = 0;

  /** Resolves to a Map from each unit's name, in hex, to its records in order. */
  async load() {
    try {
      const opening = indexedDB.open(DATABASE, VERSION);
      opening.onupgradeneeded = () => {
        opening.result.createObjectStore(RECORDS, { keyPath: ["name", "index"] });
      };
      this.#database = await finished(opening);
      const units = new Map();
      for (const row of await finished(this.#store("readonly").getAll())) {
        if (!units.has(row.name)) units.set(row.name, []);
        units.get(row.name).push(row);
      }
      this.#trim(units);
      return new Map([...units].map(([name, rows]) => [name, rows.map(({ record }) => record)]));
    } catch (error) {
      console.warn(`content will not be cached: ${error.message}`);
      this.#database = null;
      return new Map();
    }
  }

  /** `records` come from the worker, each as its unit's name, its index and its bytes. */
  save({ records }) {
    if (!this.#database) return;
    const store = this.#store("readwrite");
    for (const [name, index, record] of records) {
      const isSound = /^[0-9a-f]{1,64}$/.test(name) && Number.isInteger(index);
      if (!isSound || !(record instanceof Uint8Array) || record.length > MAX_RECORD) return;
      const row = { name: String(name), index, record: record.slice(), saved: Date.now() };
      this.#size += cost([row]);
      if (this.#size > LIMIT) return;
      store.put(row);
    }
  }

  #store(mode) {
    return this.#database.transaction(RECORDS, mode).objectStore(RECORDS);
  }

  // The units that were saved longest ago go, so that this visit has room.
  #trim(units) {
    this.#size = cost([...units.values()].flat());
    const oldestFirst = [...units].sort(([, one], [, other]) => one[0].saved - other[0].saved);
    for (const [name, rows] of oldestFirst) {
      if (this.#size <= ROOM_AFTER_TRIMMING * LIMIT) return;
      this.#store("readwrite").delete(IDBKeyRange.bound([name, -Infinity], [name, Infinity]));
      this.#size -= cost(rows);
      units.delete(name);
    }
  }
}
