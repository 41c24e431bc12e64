import js from "@eslint/js";

// tsc knows Node's names.
export default [js.configs.recommended, { rules: { "no-undef": "off", eqeqeq: "error" } }];
