// Keeps the interpreter, optimised code, builtins and the garbage collector busy below known calls.
let words = [];

function stage_format() {
  words = Array.from({ length: 20000 }, (_, i) => `${(Math.random() * i).toFixed(6)}/${i.toString(16)}`);
}

function stage_compare(left, right) {
  return left < right ? -1 : 1;
}

function stage_sort() {
  words.sort(stage_compare);
}

function stage_parse() {
  words = JSON.parse(JSON.stringify(words)).filter((word) => /([0-9]+)\.[0-9]*\/(a|f)/.test(word));
}

function stage_round() {
  stage_format();
  stage_sort();
  stage_parse();
}

for (let i = 0; i < 60; i++) stage_round();
