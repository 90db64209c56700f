// How numbers, dates and metadata are shown.

import { h } from "./dom.js";

const { sameMark, worthALook, signals, wordsSignal, textLength } = document.documentElement.dataset;
export const SAME_MARK = Number(sameMark);
export const WORTH_A_LOOK = Number(worthALook);
export const SIGNALS = signals.split(","); // all that the service has
export const WORDS_SIGNAL = wordsSignal; // the one that reads a mark's `text`
export const MAX_TEXT_LENGTH = Number(textLength);

export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

export const when = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function spelt(value) {
  const isFlat = Array.isArray(value) && value.every((item) => typeof item !== "object");
  if (isFlat) return value.join("; ");
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** A list of name and value pairs. */
export function facts(pairs) {
  const rows = pairs.map(([name, value]) => [h("dt", {}, name), h("dd", {}, spelt(value))]);
  return h("dl.facts", {}, rows);
}

const TESTS = {
  gt: "above",
  gte: "at least",
  lt: "below",
  lte: "at most",
  under: "under",
  not: "not",
};

/** A filter in words. */
export function conditions(filter) {
  const anyOf = (values) => [values].flat().join(" or ");
  const inWords = (test) =>
    Object.entries(TESTS)
      .filter(([operator]) => (test[operator] ?? null) !== null)
      .map(([operator, words]) => `${words} ${anyOf(test[operator])}`)
      .join(", ") || anyOf(test);
  return facts(Object.entries(filter).map(([name, test]) => [name, inWords(test)]));
}

// Rounded down, so that a score never seems to reach a threshold that it misses.
const twoPlaces = (score) => (Math.floor(score * 100 + 1e-4) / 100).toFixed(2);

/**
 * Each signal's own score, or nothing if the search used only one signal. Those that one of the two
 * marks lacks are listed only `inFull`.
 */
export function signalScores({ scores }, { inFull } = {}) {
  if (Object.keys(scores).length < 2) return null;
  const listed = Object.entries(scores).filter(([, score]) => inFull || score !== null);
  const items = listed.map(([name, score]) => {
    const title = score === null && "One of the two marks lacks this signal";
    const figure = score === null ? "–" : twoPlaces(score);
    const bar = h("meter", { value: score ?? 0, "aria-hidden": "true" });
    return h("span.signal", { title }, h("span", {}, name), " ", bar, h("b", {}, figure));
  });
  return h("span.signals", {}, items);
}

/** A score with its verdict. The paper's methods give a `distance`, and have no thresholds. */
export function scoreBadge({ score, distance }) {
  const figure = h("b", {}, twoPlaces(score));
  if (typeof distance === "number" || score < WORTH_A_LOOK) return h("span.score", {}, figure);
  if (score < SAME_MARK) return h("span.score.close", {}, figure, " Worth a look");
  return h("span.score.same", {}, figure, " Same mark");
}
