// Starts Pyodide from files that the page has downloaded, and then gameod.browser.boot.

const LIBRARIES = "/lib/gameod";
const GAME = "/game";
const NOWHERE = "https://runtime.invalid/";

self.onmessage = ({ data: canvases, ports: [system, screen] }) => {
  self.onmessage = null;
  system.onmessage = ({ data }) => {
    system.onmessage = null;
    start({ ...data, canvases, system, screen }).catch((error) => {
      system.postMessage({ type: "crash", text: String(error?.message ?? error) });
    });
  };
};

async function start({ bundles, manifest, cached, ...parts }) {
  const pyodide = await startPyodide(bundles);
  const bindings = {};
  for (const [path, source] of bundles.worker) {
    const name = /^bindings\/(\w+)\.js$/.exec(path)?.[1];
    if (name) bindings[name] = await importModule(source);
  }
  pyodide.registerJsModule("gameod_js", bindings);
  const settings = { ...parts, cached, manifest: JSON.stringify(manifest), gameFolder: GAME };
  await pyodide.pyimport("gameod.browser.boot").main(settings);
}

async function startPyodide({ interpreter, library, numpy = new Map(), gameod, game }) {
  const files = new Map([
    ...interpreter,
    ["python_stdlib.zip", library.get("standard_library.zip")],
  ]);
  library.delete("standard_library.zip");
  // Pyodide fetches its own parts, and nothing can be fetched here.
  const realFetch = self.fetch;
  self.fetch = async (url) =>
    new Response(files.get(String(url).slice(NOWHERE.length)), {
      headers: { "Content-Type": "application/wasm" },
    });
  const { loadPyodide } = await importModule(files.get("pyodide.mjs"));
  const pyodide = await loadPyodide({
    indexURL: NOWHERE,
    packageBaseUrl: NOWHERE,
    createPyodideModule: (await importModule(files.get("pyodide.asm.mjs"))).default,
    convertNullToNone: true,
    fsInit(fileSystem) {
      for (const each of [library, numpy, gameod]) writeFiles(fileSystem, LIBRARIES, each);
      writeFiles(fileSystem, GAME, game);
    },
    env: { PYTHONPATH: LIBRARIES, PYTHONDONTWRITEBYTECODE: "1", HOME: GAME },
  });
  self.fetch = realFetch;
  return pyodide;
}

function importModule(source) {
  return import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
}

function writeFiles(fileSystem, root, files) {
  const folders = new Set();
  for (const [name, content] of files) {
    const path = `${root}/${name}`;
    const folder = path.slice(0, path.lastIndexOf("/"));
    if (!folders.has(folder)) fileSystem.mkdirTree(folder);
    folders.add(folder);
    fileSystem.writeFile(path, content, { canOwn: true });
  }
}
