import js from "@eslint/js";

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "write"];

export default [
  js.configs.recommended,
  {
    rules: {
      "no-undef": "off", // tsc knows the browser's globals
      eqeqeq: "error",
      "prefer-const": "error",
      "no-eval": "error",
      "no-new-func": "error",
      "max-len": ["error", 120],
      "no-restricted-properties": [
        "error",
        ...markupSinks.map((property) => ({ property, message: "Names from a recording must stay text." })),
      ],
    },
  },
];
