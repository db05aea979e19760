import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { LONE_CUBE, reads, viewerTest } from "./harness.mjs";

async function statusOf(url, method, path, headers, body = "{}") {
  const call = request({ host: url.hostname, port: url.port, method, path, headers, agent: false });
  const [response] = await once(call.end(method === "GET" ? undefined : body), "response");
  response.resume();
  return response.statusCode;
}

viewerTest("a call needs the secret, the page's origin and a loopback host", async (studio) => {
  const { page, url } = await studio.view(studio.write("cube.json", LONE_CUBE), "--paused");
  const authorization = `Bearer ${url.hash.slice(1)}`;
  for (const headers of [
    {},
    { authorization: "Bearer " },
    { authorization: `${authorization.slice(0, -1)}x` },
    { authorization, origin: "http://127.0.0.1:1" },
    { authorization, origin: "null" },
    { authorization, host: `127.0.0.1.example:${url.port}` },
  ]) {
    assert.equal(await statusOf(url, "POST", "/api/step", headers), 403, JSON.stringify(headers));
  }
  for (const path of ["/api/step", "/../../bin/taut", "/%2e%2e/viewer/viewer.js"]) {
    assert.equal(await statusOf(url, "GET", path, { authorization }), 404);
  }
  for (const [name, body] of [
    ["seek", "{"],
    ["seek", '{"place": "end"}'],
    ["frame", "[]"],
    ["drag", `{"body": 7, "point": ${"[".repeat(20_000)}${"]".repeat(20_000)}}`],
    ["shapes", '{"keys": ["absent"]}'],
    ["absent", "{}"],
  ]) {
    assert.equal(await statusOf(url, "POST", `/api/${name}`, { authorization }, body), 400, name);
  }
  assert.equal(await statusOf(url, "POST", "/api/step", { authorization }), 200);
  await reads(page, "#tick", /^tick 1$/);

  await page.goto(url.origin);
  await reads(page, "#notice", /whole address/);
});

viewerTest(
  "another site can neither call the viewer nor frame it, even with the secret",
  async (studio) => {
    const { page, url } = await studio.view(studio.write("cube.json", LONE_CUBE), "--paused");
    const site = createServer((_, response) => {
      response.setHeader("Content-Type", "text/html").end(`<iframe src="${url.href}"></iframe>`);
    });
    await once(site.listen(0, "127.0.0.1"), "listening");
    studio.endings.push(() => site.close());

    const other = await studio.newPage();
    await other.goto(`http://127.0.0.1:${site.address().port}/`);
    assert.equal(await other.frameLocator("iframe").locator("#stage").count(), 0);
    await other.evaluate(
      async ([target, secret]) => {
        for (const mode of ["cors", "no-cors"]) {
          const headers = { Authorization: `Bearer ${secret}` };
          await fetch(target, { method: "POST", mode, headers, body: "{}" }).catch(() => {});
        }
      },
      [`${url.origin}/api/step`, url.hash.slice(1)],
    );

    await page.reload();
    await reads(page, "#tick", /^tick 0$/);
  },
);
