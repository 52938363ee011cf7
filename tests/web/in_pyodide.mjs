// node in_pyodide.mjs RUNTIME BUNDLES REPOSITORY WORK: runs digests.py on what a browser is sent.
// The modules that only a host has are taken from the repository.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

// Node.js would print the line that threw, which is a megabyte long.
process.on("uncaughtException", (error) => {
  console.error(error.message);
  process.exit(1);
});

const [runtime, bundles, repository, work] = process.argv.slice(2);
const load = (path) => import(pathToFileURL(`${runtime}/${path}`));
const { loadPyodide } = await load("node_modules/pyodide/pyodide.mjs");
const pyodide = await loadPyodide({ stdLibURL: `${runtime}/standard_library.zip` });
for (const [place, root] of Object.entries({ bundles, repository, work })) {
  pyodide.mountNodeFS(`/${place}`, root);
}
const cryptoSource = readFileSync(`${runtime}/crypto.min.js`, "base64");
const crypto = await import(`data:text/javascript;base64,${cryptoSource}`);
pyodide.registerJsModule("gameod_js", { crypto });
pyodide.runPython(`
import runpy, sys
sys.dont_write_bytecode = True
sys.path.append("/bundles")
import gameod
from gameod.browser import absent, cryptography
absent.LIBRARIES.add("sqlite3")  # of the simulator's disks, which these games do not use
absent.install()
cryptography.install()
gameod.__path__.append("/repository/gameod")
sys.argv = ["digests.py", "/work"]
runpy.run_path("/repository/tests/web/digests.py", run_name="__main__")
`);
