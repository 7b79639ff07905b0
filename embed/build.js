// Puts host/evaluator.wasm into both packages, and builds the JavaScript one and the page.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";

import { build } from "esbuild";

process.chdir(import.meta.dirname);
const COMPONENT = "../host/evaluator.wasm";
const GENERATED = "js/src/generated";

function tool(name, ...args) {
  execFileSync(`node_modules/.bin/${name}`, args, { stdio: "inherit" });
}

// A package cannot ask the evaluator for the report that says it gave no answer, so it is asked now.
function unavailableReports({ actions }) {
  const facts = {
    runtime: { platform: "linux", permissionRuntime: false, childLogging: false },
    terminal: { input: false, errors: false },
    observation: { tag: "interrupted", val: "guarded" },
  };
  const unprobed = ({ out }) => {
    const report = { ...JSON.parse(out), runtime: "not-checked" };
    if (report.terminal !== "not-required") report.terminal = "not-checked";
    return `${JSON.stringify(report)}\n`;
  };
  const byRoute = (routes, judge) =>
    Object.fromEntries(routes.map((route) => [route, unprobed(judge({ route, ...facts }))]));
  const served = ["mcp-stdio", "mcp-review"];
  return {
    route: byRoute(["direct", "terminal", ...served], (it) => actions.routeCheck(it).output),
    catalog: byRoute(served, actions.catalogCheck),
  };
}

// One file that works from a disk. Its content security policy allows its own script and style alone.
async function page() {
  const inline = async (entry) => {
    const { outputFiles } = await build({ entryPoints: [entry], bundle: true, minify: true, write: false });
    return outputFiles[0].text;
  };
  const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const [script, style] = [await inline("page/page.ts"), await inline("page/page.css")];
  const parts = {
    SCRIPT_HASH: hash(script),
    STYLE_HASH: hash(style),
    '<link rel="stylesheet" href="page.css">': `<style>${style}</style>`,
    '<script src="page.ts"></script>': `<script>${script}</script>`,
  };
  const html = readFileSync("page/index.html", "utf8");
  return Object.entries(parts).reduce((text, [mark, part]) => text.replace(mark, () => part), html);
}

for (const folder of [GENERATED, "js/dist", "dist"]) rmSync(folder, { recursive: true, force: true });
tool("jco", "transpile", COMPONENT, "-q", "-o", GENERATED, "--name", "evaluator", "--instantiation", "sync");

const core = readFileSync(`${GENERATED}/evaluator.core.wasm`);
const { instantiate } = await import(`./${GENERATED}/evaluator.js`);
const evaluator = instantiate(() => new WebAssembly.Module(core), {});

const { version } = evaluator.about.identify();
for (const manifest of ["js/package.json", "python/pyproject.toml"]) {
  const [, declared] = /version"? ?[:=] "(.*)"/.exec(readFileSync(manifest, "utf8"));
  if (declared !== version) throw new Error(`${manifest} says ${declared}, and the evaluator is ${version}`);
}

// As text, the module needs no fetch and no help from a bundler.
const unavailable = JSON.stringify(unavailableReports(evaluator));
writeFileSync(
  `${GENERATED}/embedded.ts`,
  `export const core: string = "${core.toString("base64")}";\nexport const unavailable = ${unavailable};\n`,
);
tool("tsc", "-p", "js");
tool("esbuild", `${GENERATED}/evaluator.js`, "--minify", "--log-level=error", "--outdir=js/dist/generated");

copyFileSync(COMPONENT, "python/holdshort/evaluator.wasm");
writeFileSync("python/holdshort/unavailable.json", unavailable);
for (const folder of ["js", "python"]) copyFileSync("../LICENSE", `${folder}/LICENSE`);

tool("tsc", "-p", "page");
mkdirSync("dist");
writeFileSync("dist/holdshort.html", await page());
