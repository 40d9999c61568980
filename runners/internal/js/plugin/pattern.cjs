// Matches a dotted name as plan.Pattern does. No regular expression could, since "*" takes brackets whole.
"use strict";

/** @param {string | undefined} letter */
const opens = (letter) => letter === "(" || letter === "[" || letter === "{";
/** @param {string | undefined} letter */
const closes = (letter) => letter === ")" || letter === "]" || letter === "}";

/**
 * Reports whether the name is the pattern's, or lies beneath it unless `exactly` is set.
 * @param {string} pattern
 * @param {string} name
 */
function matches(pattern, name, exactly = false) {
  for (let i = 0, n = 0, star = -1, resume = 0; ;) {
    if (i === pattern.length) {
      if (n === name.length || (!exactly && covers(pattern, name.slice(n)))) return true;
    } else if (pattern[i] === "*") {
      [star, resume] = [i++, n];
      continue;
    } else if (pattern[i] === name[n] || (pattern[i] === " " && name[n] === "_" && pattern.lastIndexOf("/", i) >= 0)) {
      [i, n] = [i + 1, n + 1];
      continue;
    }
    const taken = star < 0 ? 0 : step(pattern, star, name.slice(resume));
    if (taken === 0) return false;
    resume += taken;
    [i, n] = [star + 1, resume];
  }
}

/**
 * @param {string} pattern
 * @param {string} rest what follows the end of the pattern in a name
 */
function covers(pattern, rest) {
  const nested = /^(?:[$+].*\.|::)/s.test(rest) && !pattern.includes("*", pattern.lastIndexOf(".") + 1);
  return nested || rest[0] === "/" || rest[0] === "." || opens(rest[0]);
}

/**
 * Gives the length of the next piece of text that the "*" at an index can take, or 0 if it must stop.
 * @param {string} pattern
 * @param {number} star
 * @param {string} text
 */
function step(pattern, star, text) {
  const before = [...pattern.slice(0, star)];
  const inBrackets = before.reduce((depth, c) => Math.max(0, depth + Number(opens(c)) - Number(closes(c))), 0) > 0;
  const previous = before.findLast((c) => c === "." || c === "/");
  const next = /[./]/.exec(pattern.slice(star))?.[0];
  const stops = inBrackets ? ")]}" : next === "." ? "." : previous === "/" && next === "/" ? "/" : "./";
  if (text === "" || stops.includes(text[0])) return 0;
  if (stops === "/" || !opens(text[0])) return 1;
  for (let i = 0, depth = 0; i < text.length; i++) {
    depth += Number(opens(text[i])) - Number(closes(text[i]));
    if (depth === 0) return i + 1;
  }
  return 0;
}

module.exports = { matches };
