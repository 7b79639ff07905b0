//! What `--help` says below each route's options.

pub const EXEC: &str = "\
No shell is involved, stdin is closed, and the child gets only the request's environment.
Stdout is one line of JSON that never holds your input or the child's output.
Exit 0: it ran and exited 0, with all its output read. 2: anything else. 1: bad arguments.

Example:
  holdshort exec --timeout 10m --show-output policy.json request.json";

pub const CONFIRM: &str = "\
Stdin and stderr must be a terminal. An `allow` and an `ask` both prompt, and a `deny` never does.
The report and the exit statuses are those of exec.

Example:
  holdshort confirm --timeout 90s policy.json request.json";

pub const STDIO: &str = "\
An MCP client starts this. Its one tool, aegis_execute_selected, takes no arguments and runs only
on an `allow`. Once a file has changed, every call is refused until the server restarts.
Exit 0: the client disconnected. 2: anything else.

Example:
  holdshort mcp-stdio --timeout 10m --show-output policy.json request.json";

pub const CATALOG_STDIO: &str = "\
An MCP client starts this. Each entry is a tool, aegis_action_<id>, that takes no arguments and
runs only on an `allow`. Once an entry's file has changed, every call is refused until the server
restarts. Exit 0: the client disconnected. 2: anything else.

Example:
  holdshort mcp-catalog-stdio --timeout 30s --timeout test=10m --show-output catalog.json";

pub const REVIEW: &str = "\
Start this in your own terminal, and have the client start `holdshort mcp-connect ENDPOINT`.
It creates ENDPOINT, serves one connection on 127.0.0.1, then removes ENDPOINT and exits.
Exit 0: the client disconnected. 2: anything else.

Example:
  holdshort mcp-review policy.json request.json endpoint.json";

pub const CATALOG_REVIEW: &str = "\
As mcp-review, with the tools of mcp-catalog-stdio.

Example:
  holdshort mcp-catalog-review --timeout test=10m --show-output catalog.json endpoint.json";

pub const CONNECT: &str = "\
An MCP client starts this, after you have started mcp-review or mcp-catalog-review.
It connects only to 127.0.0.1. Exit 0: the client disconnected. 2: anything else.

Example:
  holdshort mcp-connect endpoint.json";
