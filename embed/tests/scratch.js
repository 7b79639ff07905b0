// A scratch copy of the fixtures, as the working directory.

import { cpSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach } from "node:test";

export const EMBED = join(import.meta.dirname, "..");

export function useScratch() {
  let folder;
  beforeEach(() => {
    folder = realpathSync(mkdtempSync(join(tmpdir(), "holdshort-")));
    for (const name of ["actions", "project"]) cpSync(join(EMBED, "../fixtures", name), folder, { recursive: true });
    process.chdir(folder);
  });
  afterEach(() => rmSync(folder, { recursive: true }));
}
