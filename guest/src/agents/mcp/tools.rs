//! What a model reads about the tools.

pub const INSTRUCTIONS: &str = "Use `run` for this project's commands, and call `verify` before you \
    say that a change is done.";

macro_rules! ids {
    () => {
        r#""ids": {"type": "array", "items": {"type": "string"}, "description": "Only these checks. Leave it out for all."}"#
    };
}

macro_rules! verdict {
    () => {
        r#"{"type": "object", "required": ["state", "checks"], "properties": {
  "state": {"enum": ["passed", "failed", "stale", "cannot-run"], "description": "Only `passed` means that the work is done."},
  "checks": {"type": "array", "items": {"type": "object", "required": ["id", "state"], "properties": {
    "id": {"type": "string"},
    "state": {"enum": ["passed", "failed", "stale", "cannot-run"]},
    "reason": {"type": ["string", "null"]},
    "output": {"type": ["string", "null"]}}}}}}"#
    };
}

pub const TOOLS: &str = concat!(
    r#"[{"name": "run", "title": "Run a command",
"description": "Runs one program in the project if the user's command rules allow it, and returns its exit code and the end of its output. There is no shell: no pipes, redirections, globs, `~` or variables, and no input. It is ended after 10 minutes. A refusal says why; do not work around it, but ask the user to run the command or to allow it.",
"inputSchema": {"type": "object", "required": ["argv"], "additionalProperties": false, "properties": {
  "argv": {"type": "array", "items": {"type": "string"}, "minItems": 1, "description": "The program and its arguments, such as [\"cargo\", \"test\", \"parser\"]."},
  "cwd": {"type": "string", "description": "A folder of the project to run it in, counted from the project's top, which is the default."}}},
"outputSchema": {"type": "object", "required": ["decision", "ran", "summary", "exit_code", "output"], "properties": {
  "decision": {"enum": ["allow", "defer", "ask", "deny"]},
  "ran": {"type": "boolean"},
  "summary": {"type": "string", "description": "How it ended, or why it did not run."},
  "exit_code": {"type": ["integer", "null"]},
  "output": {"type": "string", "description": "The last 32 KiB of stdout and stderr together."}}},
"annotations": {"readOnlyHint": false, "destructiveHint": true, "idempotentHint": false, "openWorldHint": true}},
{"name": "verify", "title": "Run the project's checks",
"description": "Runs those of the project's checks (tests, linters and the like) that have not yet passed on the files as they are now, and returns one verdict, with the end of each failed check's output. A check that has passed on the same bytes is not run again, so it is cheap to call. Call it before you say that a change is done.",
"inputSchema": {"type": "object", "additionalProperties": false, "properties": {"#,
    ids!(),
    r#", "force": {"type": "boolean", "description": "Run them even if they have passed."},
  "clean": {"type": "boolean", "description": "Hide the files that git ignores, as a pass for a commit requires."}}},
"outputSchema": "#,
    verdict!(),
    r#", "annotations": {"readOnlyHint": false, "destructiveHint": false, "idempotentHint": true, "openWorldHint": false}},
{"name": "status", "title": "Ask whether the checks have passed",
"description": "Says whether the project's checks have passed on the files as they are now, without running any. `stale` means that there is no evidence for these bytes, and names what changed; `verify` gets it.",
"inputSchema": {"type": "object", "additionalProperties": false, "properties": {"#,
    ids!(),
    r#", "commit": {"type": "string", "description": "Ask about this git revision's files instead."},
  "show_output": {"type": "boolean", "description": "Include each check's stored output."}}},
"outputSchema": "#,
    verdict!(),
    r#", "annotations": {"readOnlyHint": true, "openWorldHint": false}}]"#
);
