// The page, in Chromium, against the command.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, beforeEach, describe, test } from "node:test";
import { pathToFileURL } from "node:url";

import { launchChromium } from "../conformance/chromium.js";
import { EMBED, useScratch } from "./scratch.js";

const ADDRESS = pathToFileURL(join(EMBED, "dist/holdshort.html")).href;
let browser, page, requests, complaints;

useScratch();
before(async () => (browser = await launchChromium()));
after(() => browser.close());
beforeEach(async () => {
  [page, requests, complaints] = [await browser.newPage(), new Set(), []];
  page.on("request", (request) => requests.add(request.url()));
  page.on("pageerror", (error) => complaints.push(error.message));
  // A request that the content security policy stopped shows here.
  page.on("console", (message) => complaints.push(message.text()));
  await page.goto(ADDRESS);
});
afterEach(async () => {
  await page.close();
  assert.deepEqual({ requests, complaints }, { requests: new Set([ADDRESS]), complaints: [] });
});

const text = (selector) => page.textContent(selector);
const press = (name) => page.getByRole("button", { name, exact: true }).click();

async function edit(id, from, to) {
  await page.fill(id, (await page.inputValue(id)).replaceAll(from, to));
}

/** What the command prints for the page's two documents. */
async function command(...args) {
  for (const name of ["policy", "request"]) writeFileSync(`${name}.json`, await page.inputValue(`#${name}`));
  const all = [...args, "policy.json", "request.json"];
  return spawnSync(join(EMBED, ".hosts/native"), all, { encoding: "utf8" });
}

test("opens on command rules, and the keyboard reaches the other tab", async () => {
  const shown = async () => [await page.isVisible("#command"), await page.isVisible("#policy")];
  assert.deepEqual(await shown(), [true, false]);
  assert.match(await page.innerText("#pretence"), /pretend project/);
  await page.keyboard.press("Tab");
  await page.keyboard.press("ArrowRight");
  assert.deepEqual(await shown(), [false, true]);
  assert.equal(await text("[role=tab][aria-selected=true]:focus"), "Action policies");
  await page.keyboard.press("ArrowRight");
  assert.deepEqual(await shown(), [true, false]);
});

test("after Back, the results are those of the controls", async () => {
  await page.check("[value=commit]");
  await page.click("#actions-tab");
  await page.selectOption("#route", "terminal");
  await page.selectOption("#platform", "windows");
  await page.uncheck("#terminal");
  await page.check("#show-env");
  await page.goto("about:blank");
  await page.goBack();
  assert.equal(await page.isChecked("[value=commit]"), (await page.inputValue("#rules")).includes("commit"));
  await page.click("#actions-tab");
  const before = await page.innerText("#actions .results");
  await page.dispatchEvent("#route", "input");
  assert.equal(await page.innerText("#actions .results"), before);
  assert.equal((await page.inputValue("#request")).includes("C:"), (await page.inputValue("#platform")) === "windows");
});

test("a reload keeps what was typed, until it is reset", async () => {
  const state = () => page.$$eval("textarea, select, input", (all) => all.map((box) => [box.value, box.checked]));
  const fresh = await state();
  assert.match(await page.innerText("#kept"), /kept in this browser tab/);
  await page.fill("#command", "my command");
  await press("Everyday");
  await edit("#rules", "make docs", "mine");
  await page.check("#sandbox");
  await page.click("#actions-tab");
  await page.selectOption("#platform", "windows");
  await page.fill("#policy", "my policy");
  const typed = await state();
  await page.reload();
  assert.deepEqual([await state(), await page.isVisible("#policy")], [typed, true]);
  await page.click("#commands-tab");
  await press("Restore my text");
  assert.equal(await page.inputValue("#command"), "my command");

  page.once("dialog", (dialog) => dialog.dismiss());
  await press("Reset");
  assert.equal(await page.inputValue("#command"), "my command");
  page.once("dialog", (dialog) => dialog.accept());
  await Promise.all([page.waitForEvent("load"), press("Reset")]);
  assert.deepEqual([await state(), await page.evaluate(() => globalThis.localStorage.length)], [fresh, 0]);
});

test("says so when the browser keeps nothing", async () => {
  await page.fill("#command", "ls");
  await page.evaluate(() => {
    globalThis.Storage.prototype.setItem = () => {
      throw new Error("full");
    };
  });
  await page.fill("#command", "frob");
  assert.match(await text("#kept"), /a reload loses it/);
  assert.equal(await text("#command-decision"), "defer");
});

for (const [width, height] of [[360, 640], [1366, 650]]) {
  test(`at ${width} by ${height}, the verdict is in view beside each box`, async () => {
    await page.setViewportSize({ width, height });
    for (const [tab, verdict, boxes] of [
      ["#commands-tab", "#command-verdict", ["#command", "#presets", "#rules"]],
      ["#actions-tab", "#verdict", ["#policy", "#request"]],
    ]) {
      await page.click(tab);
      for (const box of boxes) {
        await page.$eval(box, (shown) => shown.scrollIntoView({ block: "center" }));
        const [own, edited] = [await page.locator(verdict).boundingBox(), await page.locator(box).boundingBox()];
        assert.ok(own.y >= 0 && own.y + own.height <= height, `${box}: ${JSON.stringify(own)}`);
        assert.ok(own.x >= edited.x + edited.width || own.y + own.height <= edited.y, `it covers ${box}`);
      }
      assert.equal(await page.$eval("html", (root) => root.scrollWidth), width);
    }
  });
}

test("on a phone, each control is large enough to tap", async () => {
  await page.setViewportSize({ width: 360, height: 640 });
  await press("Commit");
  for (const tab of ["#commands-tab", "#actions-tab"]) {
    await page.click(tab);
    const small = await page.$$eval("button, select, summary, label:has(input)", (all) => {
      const shown = all.filter((control) => control.checkVisibility());
      const isSmall = (control) => Math.min(control.offsetWidth, control.offsetHeight) < 44;
      return shown.filter(isSmall).map((control) => control.outerHTML);
    });
    assert.deepEqual(small, []);
  }
});

describe("command rules", () => {
  const marks = () => page.$$eval("#painted mark", (all) => all.map((it) => [it.className, it.textContent]));

  test("marks each part by its bytes, and gives the command's reasons", async () => {
    const string = 'echo "é🛫 $(frob é)" && timeout 5 git push -f';
    await page.fill("#command", string);
    assert.equal(await text("#painted"), string);
    assert.deepEqual(await marks(), [
      ["allow", 'echo "é🛫 $('], ["defer", "frob é"], ["allow", ')"'], ["deny", "timeout 5 git push -f"],
    ]);
    writeFileSync("rules.json", await page.inputValue("#rules"));
    const args = ["decide", "--rules", "rules.json", "--format", "json", string];
    const { decision, reason, parts } = JSON.parse(spawnSync(join(EMBED, ".hosts/native"), args).stdout);
    assert.deepEqual([await text("#command-decision"), await text("#command-reason")], [decision, reason]);
    assert.deepEqual(await page.locator("#parts strong").allTextContents(), parts.map((it) => it.decision));
    assert.deepEqual(await page.locator("#parts p").allTextContents(), parts.map((it) => it.reason));
  });

  test("gives each example its decision, and the typed command back", async () => {
    await page.fill("#command", "make docs");
    const examples = { "Everyday": "allow", "Commit": "defer", "Hidden secret": "ask", "Wrapped": "deny" };
    for (const [example, decision] of Object.entries({ ...examples, "Opaque": "ask", "A bit of each": "deny" })) {
      await press(example);
      assert.equal(await text("#command-decision"), decision, example);
    }
    await press("Restore my text");
    assert.deepEqual(await marks(), [["allow", "make docs"]]);
  });

  test("keeps the presets and the rules in step", async () => {
    const schema = JSON.parse(readFileSync(join(EMBED, "../schemas/command-rules.json")));
    assert.deepEqual(await page.locator("#presets b").allTextContents(), schema.properties.presets.items.enum);
    await page.fill("#command", "touch new; frob");
    await edit("#rules", "make docs", "frob");
    await page.check("[value=edit]");
    assert.deepEqual(await marks(), [["allow", "touch new"], ["allow", "frob"]]);
    await edit("#rules", '"edit"', '"github"');
    assert.deepEqual([await page.isChecked("[value=edit]"), await page.isChecked("[value=github]")], [false, true]);
    await edit("#rules", "github", "gitlab");
    assert.deepEqual([await text("#command-decision"), await marks()], ["no decision", []]);
    assert.equal(await text("#rules-faults mark"), '"gitlab"');
    assert.ok(await page.isDisabled("[value=edit]"));
  });

  test("applies its advice, and keeps the layout of the rules", async () => {
    const mine = '{ "kind": "command-rules",\n    "format_version": 1,\n    "presets": [ "read" ]\n}';
    await page.fill("#rules", mine);
    await page.fill("#command", "cat ~/notes/*.md | python3 - > out");
    assert.deepEqual(await page.locator("#additions li").allTextContents(), [
      '"~/notes" to paths.read', '"python3 -" to allow allows any code', '"edit" to presets',
    ]);
    await press("Add to the rules");
    assert.deepEqual([await text("#command-decision"), await page.isVisible("#advice")], ["allow", false]);
    const added = '[ "read", "edit" ],\n    "paths": {"read": ["~/notes"]},\n    "allow": ["python3 -"]';
    assert.equal(await page.inputValue("#rules"), mine.replace('[ "read" ]', added));
    await page.uncheck("[value=edit]");
    assert.equal(await page.inputValue("#rules"), mine.replace('[ "read" ]', added.replace(', "edit"', "")));
    await page.fill("#command", 'frob; export PATH="$HOME/bin:$PATH"');
    assert.match(await page.innerText("#advice"), /^No rule can allow it: `export PATH/);
    assert.equal(await page.isVisible("#apply"), false);
  });

  test("names a wrapper alone", async () => {
    await press("Wrapped");
    const rows = await page.$$eval("#parts li", (all) => all.map((row) => row.innerText.split("\n").slice(0, 2)));
    assert.deepEqual(rows, [["allow", "timeout 60"], ["allow", "bash -c"], ["deny", "git -C . push origin -f"]]);
    assert.equal(await page.isVisible("#advice"), false);
  });

  test("gives an empty command no verdict", async () => {
    for (const empty of ["", " \n", "# a remark"]) {
      await page.fill("#command", empty);
      assert.equal(await text("#command-verdict.unknown #command-decision"), "no command");
    }
  });

  test("helps with empty rules as rules", async () => {
    await page.fill("#rules", "{}");
    const help = await page.innerText("#rules-faults");
    assert.match(help, /format_version/);
    assert.doesNotMatch(help, /policy|request|catalog/);
  });

  test("shows where a command would run with the sandbox", async () => {
    await press("Inline code");
    assert.deepEqual([await text("#command-decision"), await page.isVisible("#place")], ["defer", false]);
    await page.getByRole("switch").check();
    assert.deepEqual([await text("#command-decision"), await text("#place")], ["allow", "Place: in the sandbox"]);
    await page.fill("#command", "npm install");
    assert.equal(await page.innerText("#place"), "Place: outside the sandbox (`npm install`: it needs the network)");
    await press("Add to the rules");
    assert.equal(await text("#command-meaning"), "It would run outside the sandbox, without a question.");
  });

  test("shows markup and hidden characters as text", async () => {
    await page.fill("#command", "'<img src=x onerror=console.log(1)>' a\u202eb");
    assert.equal(await text("#painted"), "'<img src=x onerror=console.log(1)>' a\\u{202e}b");
    assert.equal(await page.locator("img").count(), 0);
  });
});

describe("action policies", () => {
  beforeEach(() => page.click("#actions-tab"));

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
      await press(example);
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

  test("says what the chosen route would do", async () => {
    const asks = "would ask at the terminal, and run it after a yes.";
    for (const [example, route, terminal, conduct] of [
      ["Allowed", "direct", false, "would run it without asking."],
      ["Allowed", "terminal", true, asks],
      ["Allowed", "mcp-review", false, "would not run it: it needs a terminal."],
      ["Needs a yes", "mcp-stdio", true, "would not run it: it cannot ask."],
      ["Needs a yes", "mcp-review", true, asks],
      ["Near miss", "terminal", true, "would not run it."],
      ["Typos", "direct", true, "would run nothing."],
    ]) {
      await press(example);
      await page.selectOption("#route", route);
      await page.setChecked("#terminal", terminal);
      const [said, expected] = [await text("#consequence"), `The ${route} route ${conduct}`];
      assert.equal(said.slice(0, expected.length), expected);
    }
  });

  test("shows no green for an allowed action that its route would not run", async () => {
    await page.selectOption("#route", "terminal");
    await page.uncheck("#terminal");
    assert.equal(await text("#verdict.deny #decision"), "not run");
  });

  test("gives back each text that an example replaced", async () => {
    const texts = async () => [await page.inputValue("#policy"), await page.inputValue("#request")];
    await press("Typos");
    assert.equal(await page.getByRole("button", { name: "Restore my text" }).count(), 0);
    await page.fill("#policy", "my policy");
    await page.fill("#request", "my request");
    await press("Near miss");
    await press("Allowed");
    await edit("#request", "status", "push");
    const edited = await texts();
    await press("Restore my text");
    assert.deepEqual([await texts(), await text("#decision")], [["my policy", "my request"], "no decision"]);
    await press("Restore my text");
    assert.deepEqual([await texts(), await text("#decision")], [edited, "ask"]);
  });

  test("scrolls to a fault that is clicked", async () => {
    await page.fill("#request", `[${"\n".repeat(100)}${" ".repeat(400)}1,]${"\n".repeat(100)}`);
    await page.$eval("#request", (box) => box.scrollTo(0, 0));
    await page.click("#request-faults button");
    const seen = await page.$eval("#request", (box) => ({
      down: [box.scrollTop, box.scrollHeight / 2, box.scrollTop + box.clientHeight],
      across: [box.scrollLeft, box.scrollWidth - 40, box.scrollLeft + box.clientWidth],
    }));
    for (const [from, fault, to] of Object.values(seen)) assert.ok(from < fault && fault < to, JSON.stringify(seen));
  });
});
