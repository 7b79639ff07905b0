// The page, in Chromium, against the command.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { pathToFileURL } from "node:url";

import { launchChromium } from "../conformance/chromium.js";
import { EMBED, useScratch } from "./scratch.js";

const ADDRESS = pathToFileURL(join(EMBED, "dist/holdshort.html")).href;
let browser, page, requests, complaints;

useScratch();
before(async () => (browser = await launchChromium()));
after(() => browser.close());
beforeEach(async () => {
  [page, requests, complaints] = [await browser.newPage(), [], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("pageerror", (error) => complaints.push(error.message));
  // A request that the content security policy stopped shows here.
  page.on("console", (message) => complaints.push(message.text()));
  await page.goto(ADDRESS);
});
afterEach(async () => {
  await page.close();
  assert.deepEqual({ requests, complaints }, { requests: [ADDRESS], complaints: [] });
});

const text = (selector) => page.textContent(selector);

async function edit(id, from, to) {
  await page.fill(id, (await page.inputValue(id)).replaceAll(from, to));
}

/** What the command prints for the page's two documents. */
async function command(...args) {
  for (const name of ["policy", "request"]) writeFileSync(`${name}.json`, await page.inputValue(`#${name}`));
  const all = [...args, "policy.json", "request.json"];
  return spawnSync(join(EMBED, ".hosts/native"), all, { encoding: "utf8" });
}

test("starts with a working example, on each platform", async () => {
  assert.equal(await text("#decision"), "allow");
  await page.selectOption("#platform", "windows");
  assert.equal(await text("#decision"), "allow");
  assert.match(await page.inputValue("#request"), /C:/);
});

for (const [example, decision] of Object.entries({
  "Allowed": "allow",
  "Needs a yes": "ask",
  "Near miss": "deny",
  "Typos": "no decision",
})) {
  test(`explains and reports "${example}" as the command does`, async () => {
    await page.getByRole("button", { name: example, exact: true }).click();
    // The command also looks for these on disk.
    for (const id of ["#policy", "#request"]) {
      await edit(id, "/usr/bin/git", "/bin/sh");
      await edit(id, "/srv/app", "/");
    }
    assert.equal(await text("#decision"), decision);
    for (const flags of [[], ["--show-env"]]) {
      await page.setChecked("#show-env", flags.length > 0);
      const { stdout, stderr } = await command("explain", ...flags);
      assert.equal(await text("#explanation"), stdout + stderr);
    }
    await page.uncheck("#terminal");
    for (const route of ["direct", "terminal", "mcp-stdio", "mcp-review"]) {
      await page.selectOption("#route", route);
      const { stdout, status } = await command("route-check", route);
      assert.deepEqual([await text("#report"), await text("#status")], [stdout, `exit status ${status}`]);
    }
  });
}

test("follows typing, and a click on a fault selects it", async () => {
  await page.fill("#request", '["🛫",\n "🛫"');
  await page.keyboard.type(",]");
  assert.equal(await text("#decision"), "no decision");
  assert.equal(await text("#request-faults strong"), "Line 2, column 5: trailing comma");
  await page.click("#request-faults button");
  assert.deepEqual(await page.$eval("#request", (box) => [box.selectionStart, box.selectionEnd]), [12, 13]);
});

test("keeps edited text when the platform changes, and lists every fault", async () => {
  await edit("#request", "status", "push");
  await page.selectOption("#platform", "windows");
  const shown = await page.locator(".faults strong").allTextContents();
  const { stderr, stdout } = await command("validate", "--platform", "windows");
  const places = Array.from((stdout + stderr).matchAll(/\.json:(\d+):(\d+)/g));
  assert.equal(places.length, 6);
  const expected = places.map(([, line, column]) => `Line ${line}, column ${column}: expected an absolute path`);
  assert.deepEqual(shown, expected);
});

test("shows pasted markup as text", async () => {
  const markup = "<img src=x onerror=console.log(1)>";
  await edit("#request", "status", markup);
  assert.ok((await text("#explanation")).includes(markup));
  await edit("#policy", "allow", markup);
  assert.equal(await text("#policy-faults mark"), `"${markup}"`);
  assert.equal(await page.locator("img").count(), 0);
});
