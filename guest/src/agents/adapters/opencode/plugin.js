// Holdshort's plugin for OpenCode. `holdshort init` rewrites this file, and `holdshort hook remove` deletes it.
//
// It holds no rule. It sends each event to `holdshort hook opencode`, and does as the answer says.
import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { isMainThread } from "node:worker_threads";

/** The first of these that exists is run. */
const PROGRAMS = ["holdshort"];
/** OpenCode would wait for ever. */
const LIMITS_MS = { PreToolUse: 30_000, UserPromptSubmit: 60_000, Stop: 86_400_000 };
/** The exit status with which Holdshort blocks after a failure. */
const BLOCKS = 2;

/**
 * @typedef {{decision?: string, reason?: string, command?: string, systemMessage?: string}} Answer
 * @typedef {{parent?: string, agent?: string, model?: object, interrupted?: boolean, gate?: Promise<void>}} Session
 */

/**
 * By id. A headless run starts the plugin a second time when it is sent back to work.
 * @type {Map<string, Session>}
 */
const sessions = new Map();

/**
 * The command that each rewritten call had.
 * @type {WeakMap<object, string>}
 */
const originals = new WeakMap();

/** @param {string} id */
function session(id) {
  const known = sessions.get(id) ?? {};
  sessions.set(id, known);
  return known;
}

/**
 * A subagent works in its parent's turn.
 * @param {string} id
 * @returns {string}
 */
function topmost(id) {
  const { parent } = session(id);
  return parent ? topmost(parent) : id;
}

/**
 * Rejects unless the program exits 0 with nothing or with JSON.
 * @param {string[]} programs
 * @param {{hook_event_name: keyof typeof LIMITS_MS, cwd: string}} event
 * @returns {Promise<Answer>}
 */
async function run([program, ...others], event) {
  const child = spawn(program, ["hook", "opencode"], { cwd: event.cwd, windowsHide: true });
  const printed = { stdout: "", stderr: "" };
  child.stdout?.setEncoding("utf8").on("data", (text) => (printed.stdout += text));
  child.stderr?.setEncoding("utf8").on("data", (text) => (printed.stderr += text));
  // The exit status says what became of a program that did not read it all.
  child.stdin?.on("error", () => undefined).end(JSON.stringify(event));
  let timer;
  try {
    const status = await new Promise((resolve, reject) => {
      child.on("error", reject).on("close", (code, signal) => resolve(code ?? signal));
      timer = setTimeout(() => {
        child.kill();
        reject(new Error("it gave no answer in time"));
      }, LIMITS_MS[event.hook_event_name]);
    });
    if (status !== 0) {
      throw Object.assign(new Error(printed.stderr.trim() || `it ended with ${status}`), { status });
    }
    return JSON.parse(printed.stdout || "{}");
  } catch (error) {
    if (error.code === "ENOENT" && others.length > 0) return run(others, event);
    if (error.code === "ENOENT") {
      const fix = `The user can reinstall it and run \`holdshort init\`, or delete ${fileURLToPath(import.meta.url)}`;
      throw new Error(`Holdshort was not found at ${PROGRAMS[0]}. ${fix}`, { cause: error });
    }
    if (error.status === BLOCKS) throw error;
    throw new Error(`Holdshort failed: ${error.message}. The user can run \`holdshort doctor\`.`, { cause: error });
  } finally {
    clearTimeout(timer);
  }
}

/** @param {{client: any, directory: string}} context */
export const Holdshort = async ({ client, directory }) => {
  /** @type {{shell?: string, permission?: unknown, agent?: Record<string, {permission?: unknown}>}} */
  let settings = {};

  /** @type {(name: keyof typeof LIMITS_MS, id: string, details: object) => Promise<Answer>} */
  const send = (name, id, details) =>
    run(PROGRAMS, { hook_event_name: name, session_id: topmost(id), cwd: directory, ...details });

  /** @param {string | undefined} message */
  async function tell(message) {
    if (!message) return;
    // The TUI runs plugins in a worker, where a line on stderr would tear its screen.
    if (isMainThread) process.stderr.write(`${message}\n`);
    const body = { message, variant: "warning", duration: 30_000 };
    await client.tui.showToast({ body }).catch(() => undefined);
  }

  /**
   * OpenCode has no stop to hold, so a block is a new prompt. Holdshort counts them.
   * @param {string} id
   */
  async function gate(id) {
    const current = session(id);
    for (let isRepeated = false; !current.interrupted; isRepeated = true) {
      const { agent, model } = current;
      const answer = await send("Stop", id, { stop_hook_active: isRepeated, permission_mode: agent }).catch((error) =>
        error.status === BLOCKS && !isRepeated
          ? { decision: "block", reason: error.message }
          : { systemMessage: error.message },
      );
      await tell(answer.systemMessage);
      if (answer.decision !== "block") return;
      const body = { agent, model, parts: [{ type: "text", text: answer.reason }] };
      await client.session.prompt({ path: { id }, body, throwOnError: true });
    }
  }

  return {
    config: async (config) => {
      settings = config;
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const current = Object.assign(session(sessionID), { agent: message.agent, model: message.model });
      current.interrupted = false;
      // A subagent that is resumed was created before this plugin started.
      current.parent ??= (await client.session.get({ path: { id: sessionID } }).catch(() => ({}))).data?.parentID;
      if (current.parent) return;
      const prompt = parts.map((part) => part.text ?? "").join("\n");
      // No failure may swallow the user's prompt.
      const answer = await send("UserPromptSubmit", sessionID, { prompt }).catch((error) => ({
        systemMessage: error.message,
      }));
      await tell(answer.systemMessage);
    },

    // Whatever this throws blocks the call, and the model reads it.
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      session(sessionID).interrupted = false;
      const answer = await send("PreToolUse", sessionID, {
        tool_name: tool,
        tool_input: args,
        shell: settings.shell ?? process.env.SHELL,
        permissions: [settings.permission, settings.agent?.[session(sessionID).agent]?.permission],
      });
      if (answer.decision) throw new Error(answer.reason);
      if (answer.command) {
        originals.set(args, args.command);
        args.command = answer.command;
      }
    },

    "tool.execute.after": async ({ args }, output) => {
      if (!originals.has(args)) return;
      output.title = originals.get(args);
      output.metadata = { ...output.metadata, originalCommand: originals.get(args) };
    },

    // A model that saw the rewritten commands in its history would copy them.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      for (const { state } of messages.flatMap((message) => message.parts)) {
        if (state?.metadata?.originalCommand) state.input = { ...state.input, command: state.metadata.originalCommand };
      }
    },

    event: async ({ event: { type, properties } }) => {
      // Work that the user has ended is not started again.
      const isAborted = type === "session.error" && properties.error?.name === "MessageAbortedError";
      if (isAborted || (type === "permission.replied" && properties.reply === "reject")) {
        session(properties.sessionID).interrupted = true;
      }
      if (type !== "session.idle") return;
      const current = session(properties.sessionID);
      if (current.parent) return;
      current.gate ??= gate(properties.sessionID)
        .catch((error) => tell(`Holdshort could not send the agent back: ${error.message ?? JSON.stringify(error)}`))
        .finally(() => delete current.gate);
    },

    // Nothing waits for `event`, so a headless run would end before its checks.
    dispose: async () => {
      await Promise.all(Array.from(sessions.values(), (known) => known.gate));
    },
  };
};
