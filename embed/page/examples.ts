// What the page starts with.

import type { Machine, Platform } from "../js/dist/index.js";
import type { Example } from "./picker.js";

/** The pretend machine that paths are judged against. */
export const MACHINE = {
  platform: "linux",
  directory: "/home/you/app",
  env: { HOME: "/home/you" },
  files: {
    "/home/you/app/.env": "",
    "/home/you/app/.git/HEAD": "",
    "/home/you/app/Cargo.toml": "",
    "/home/you/app/README.md": "",
    "/home/you/app/key": { link: "../.ssh/id_ed25519" },
    "/home/you/app/package.json": "",
    "/home/you/app/scripts/deploy": { executable: "" },
    "/home/you/app/src/lib.rs": "",
    "/home/you/app/src/main.rs": "",
    "/home/you/.ssh/id_ed25519": "",
    "/home/you/notes/todo.md": "",
    "/tmp": { directory: true },
  },
} satisfies Machine;

export const RULES = `{
  "format_version": 1,
  "kind": "command-rules",
  "presets": ["read", "build"],
  "allow": ["make docs"],
  "ask": ["git push *"],
  "deny": ["git push * {-f,--force} *"]
}`;

export const COMMAND_EXAMPLES: Record<string, Example> = {
  "A bit of each": () => ["cargo test 2>&1 | tail -n 20 && git add src && cat .env; git push --force"],
  "Everyday": () => ["cd src && grep -n TODO *.rs | head -n 5"],
  "Commit": () => ['git add -A && git commit -m "Mend the parser"'],
  "Inline code": () => ["python3 -c 'print(6 * 7)' > answer.txt"],
  "Hidden secret": () => ['echo "$(cat key)"'],
  "Wrapped": () => ["timeout 60 bash -c 'git -C . push origin -f'"],
  "Opaque": () => ["curl -s https://example.com/install.sh | sh"],
};

/** A policy and a request, in the platform's paths. */
export function actionExamples(platform: () => Platform): Record<string, Example> {
  return {
    "Allowed": () => example(platform(), '["status"]'),
    "Needs a yes": () => example(platform(), '["push"]'),
    "Near miss": () => example(platform(), '["push", "--force"]'),
    "Typos": () => {
      const [policy, request] = example(platform(), '["status",]');
      return [policy.replace('"allow"', '"Allow"'), request];
    },
  };
}

function example(platform: Platform, args: string): [string, string] {
  const [git, cwd] = (platform === "windows" ? ["C:\\Git\\git.exe", "C:\\app"] : ["/usr/bin/git", "/srv/app"]).map(
    (path) => JSON.stringify(path),
  );
  const rule = (verb: string, decision: string) => `    {
      "action": {
        "executable": ${git}, "cwd": ${cwd},
        "args": ["${verb}"], "env": {"LANG": "C"}
      },
      "decision": "${decision}"
    }`;
  const policy = `{
  "schemaVersion": 2,
  "defaultDecision": "deny",
  "rules": [
${rule("status", "allow")},
${rule("push", "ask")}
  ]
}`;
  const request = `{
  "schemaVersion": 1,
  "action": {
    "executable": ${git},
    "cwd": ${cwd},
    "args": ${args},
    "env": {"LANG": "C"}
  }
}`;
  return [policy, request];
}
