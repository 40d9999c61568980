import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["**/*.test.js"], languageOptions: { globals: { ...globals.jest, ...globals.mocha } } },
  { files: ["**/node/*.test.js"], rules: { "no-redeclare": "off" } },
];
