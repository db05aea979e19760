import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { play } from "./play.js";
import { inCheckout } from "./support.js";

const PINNED = readFileSync(inCheckout("tests/portability/local/hashes.txt"), "utf8");
const MODULE = readFileSync(new URL(import.meta.resolve("taut-physics/taut.wasm")));

test("Node.js has the pinned hashes", async () => {
  assert.equal(await play((path) => readFile(inCheckout(path))), PINNED);
});

test("Chromium has them, from a bundle that is served with no special headers", async (t) => {
  const fromViewer = createRequire(inCheckout("build/viewer/"));
  const [bundle] = fromViewer("esbuild").buildSync({
    entryPoints: ["play.js"],
    bundle: true,
    format: "esm",
    write: false,
  }).outputFiles;
  const server = createServer(({ url = "" }, response) => {
    if (url === "/play.js") response.setHeader("content-type", "text/javascript").end(bundle.text);
    else if (url === "/taut.wasm") response.end(MODULE);
    else if (/^\/(client|tests)\//.test(url)) response.end(readFileSync(inCheckout(url)));
    else response.setHeader("content-type", "text/html").end("<title>Taut</title>");
  }).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");

  const browser = await fromViewer("playwright-core").chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-quic"],
  });
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  const read = "async (path) => new Uint8Array(await (await fetch(path)).arrayBuffer())";
  assert.equal(await page.evaluate(`import("/play.js").then(({ play }) => play(${read}))`), PINNED);
});

test("the module is at most 1.2 MB, gzipped", () => {
  const { length } = gzipSync(MODULE);
  assert.ok(length <= 1_200_000, `it is ${length} bytes`);
});

test("run.mjs prints what taut run does, for a scene file in any encoding", () => {
  const text = `// é\r\n${readFileSync(inCheckout("client/examples/demolition.json"), "utf8")}`;
  const run = (...command: string[]) =>
    JSON.parse(
      execFileSync(command[0], [...command.slice(1), "scene.json", "--ticks", "90", "--json"], {
        encoding: "utf8",
      }),
    );
  const utf16 = Buffer.from(`\ufeff${text}`, "utf16le");
  for (const bytes of [
    Buffer.from(`\ufeff${text}`),
    Buffer.from(text, "latin1"),
    utf16,
    Buffer.from(utf16).swap16(),
  ]) {
    writeFileSync("scene.json", bytes);
    const [native, wasm] = [
      run(inCheckout("build/bin/taut"), "run"),
      run("node", inCheckout("build/wasm/run.mjs")),
    ];
    assert.deepEqual(Object.keys(wasm), Object.keys(native));
    for (const key of ["ticks", "hash", "events", "simulation_version"])
      assert.equal(wasm[key], native[key]);
    assert.equal(wasm.simd, "wasm");
  }
});

test("run.mjs says what is wrong with its arguments or its scene", () => {
  const run = (...rest: string[]) =>
    spawnSync("node", [inCheckout("build/wasm/run.mjs"), ...rest], { encoding: "utf8" });
  writeFileSync("bad.json", '{\n"bodies": [{"masss": 1}]}');
  for (const [{ status, stderr }, expected, pattern] of [
    [run("bad.json", "--ticks", "1"), 1, /bad.json: line 2: bodies\[0\]: "masss"/],
    [run("missing.json", "--ticks", "1"), 1, /missing.json/],
    [run("bad.json", "--ticks", "1.5"), 2, /usage/],
  ] as const) {
    assert.equal(status, expected);
    assert.match(stderr, pattern);
  }
});
