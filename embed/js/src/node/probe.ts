// The facts about this process.

import { isatty } from "node:tty";
import { debuglog } from "node:util";

import type { Platform, Runtime, Terminal } from "../generated/interfaces/holdshort-evaluator-types.js";

const PLATFORMS: Partial<Record<NodeJS.Platform, Platform>> = { linux: "linux", darwin: "macos", win32: "windows" };

export const platform: Platform = PLATFORMS[process.platform] ?? "other";

export function runtime(): Runtime {
  return {
    platform,
    permissionRuntime: process.permission !== undefined,
    childLogging: debuglog("child_process").enabled,
  };
}

export function terminal(): Terminal {
  return { input: isatty(0), errors: isatty(2) };
}
