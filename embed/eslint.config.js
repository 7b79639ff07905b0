import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["**/dist", "js/src/generated", ".venv"] },
  js.configs.recommended,
  ...typescript.configs.strict,
  { languageOptions: { globals: globals.node } },
  { rules: { "max-len": ["error", 120] } },
];
