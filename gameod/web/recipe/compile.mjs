// Compiles Python for Pyodide's interpreter, which is seldom the host's.
// Reads a JSON list of [name, source, optimize], and writes a list of .pyc files in hex.
import { readFileSync, writeFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const [jobsFile, resultsFile, stdLibURL] = process.argv.slice(2);
const pyodide = await loadPyodide({ stdLibURL });
const compileAll = pyodide.runPython(`
import importlib.util, json, marshal

UNCHECKED_HEADER = importlib.util.MAGIC_NUMBER + bytes([1]) + bytes(11)  # PEP 552

def compile_one(name, source, optimize):
    code = compile(source, name, "exec", dont_inherit=True, optimize=optimize)
    return (UNCHECKED_HEADER + marshal.dumps(code)).hex()

lambda jobs: json.dumps([compile_one(*job) for job in json.loads(jobs)])
`);
writeFileSync(resultsFile, compileAll(readFileSync(jobsFile, "utf8")));
