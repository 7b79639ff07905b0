// What the page starts with, in each platform's paths.

import type { Platform } from "../js/dist/index.js";

export interface Example {
  policy: string;
  request: string;
}

export const EXAMPLES: Record<string, (platform: Platform) => Example> = {
  "Allowed": (platform) => example(platform, '["status"]'),
  "Needs a yes": (platform) => example(platform, '["push"]'),
  "Near miss": (platform) => example(platform, '["push", "--force"]'),
  "Typos": (platform) => {
    const { policy, request } = example(platform, '["status",]');
    return { policy: policy.replace('"allow"', '"Allow"'), request };
  },
};

function example(platform: Platform, args: string): Example {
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
  return { policy, request };
}
