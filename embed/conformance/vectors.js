// The vectors of fixtures/conformance, with their placeholders filled in. See CONTRIBUTING.md.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

const FOLDER = join(import.meta.dirname, "../../fixtures/conformance");

export function* vectors(identity) {
  for (const file of readdirSync(FOLDER).sort()) {
    for (const { name, capture, stdout, stderr, status } of JSON.parse(readFileSync(join(FOLDER, file), "utf8"))) {
      yield {
        name: `${basename(file, ".json")}.${name}`,
        capture: fill(typeof capture === "string" ? capture : JSON.stringify(capture), identity),
        expected: { stdout: fill(stdout, identity), stderr: fill(stderr, identity), status },
      };
    }
  }
}

function fill(text, { version, digest }) {
  return text.replace(/<<(.*?)>>/g, (placeholder, inside) => {
    const [word, first, ...rest] = inside.split(" ");
    if (word === "version") return version;
    if (word === "digest") return digest;
    if (word === "repeat") return rest.join(" ").repeat(Number(first));
    if (word === "frame") return frame(first, [...rest, digest]);
    throw new Error(`unknown placeholder ${placeholder}`);
  });
}

function frame(domain, fields) {
  const hash = createHash("sha256").update(`${domain}\0`);
  for (const field of fields) {
    const length = Buffer.alloc(8);
    length.writeBigUInt64BE(BigInt(Buffer.byteLength(field)));
    hash.update(length).update(field);
  }
  return `sha256:${hash.digest("hex")}`;
}
