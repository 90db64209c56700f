// Calls to the API. Paths are relative, so the page also works behind a proxy's prefix.

import { session, signOut } from "./session.js";

const WAIT_SECONDS = 20;
const MOST_RETRIES = 3;
const LONGEST_RETRY_SECONDS = 5;
const BUSY = [429, 503];

/** A problem document, from a refusal or from a job that failed. */
export class Problem extends Error {
  constructor({ title, detail, code, status }) {
    super(detail);
    Object.assign(this, { title, code, status });
  }
}

/** A template tag that escapes each value as one segment of a path. */
export function path(strings, ...values) {
  const dots = values.find((value) => value === "." || value === "..");
  if (dots) throw new Error(`A browser cannot address the name “${dots}”.`);
  return String.raw(strings, ...values.map(encodeURIComponent));
}

/** The finished XMLHttpRequest, which unlike `fetch` can tell how far an upload has come. */
export async function request(method, url, given = {}) {
  for (let retries = 0; ; retries++) {
    const answer = await send(method, url, given);
    if (answer.status < 400) return answer;
    const seconds = Number(answer.getResponseHeader("Retry-After") ?? Infinity);
    if (retries === MOST_RETRIES || seconds > LONGEST_RETRY_SECONDS) throw await refusal(answer);
    await pause(seconds);
  }
}

export async function call(method, url, given) {
  return JSON.parse(await (await request(method, url, given)).response.text(), keepLongNumbers);
}

export const get = (url, options, signal) => call("GET", url, { options, signal });

/** The record at `url`, or null. */
export function find(url) {
  return get(url).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
}

/** Submit a job, and give it back once it has succeeded. */
export async function run(method, url, given = {}) {
  const options = { wait: given.onChange ? 0 : WAIT_SECONDS, ...given.options };
  const job = await follow(await call(method, url, { ...given, options }), given);
  if (job.status === "succeeded") return job;
  throw new Problem(job.error ?? { title: "Canceled", detail: "The job was canceled." });
}

/** Poll a job until it ends. Jobs outlast a restart of the service, so this does too. */
export async function follow(job, { signal, onChange } = {}) {
  onChange?.(job);
  while (!job.finished_at) {
    try {
      job = await get(path`v1/jobs/${job.id}`, { wait: onChange ? 1 : WAIT_SECONDS }, signal);
      onChange?.(job);
    } catch (error) {
      if (!BUSY.includes(error.status)) throw error;
    }
    if (!job.finished_at) await pause(0.25); // a busy gateway answers without waiting
  }
  return job;
}

function send(method, url, { options = {}, files, body, json, signal, onUpload }) {
  const fields = Object.entries(options)
    .filter(([, value]) => value !== null && value !== undefined)
    .filter(([name, value]) => value !== "" || name === "text") // which says "it has no words"
    .map(([name, value]) => [name, isObject(value) ? JSON.stringify(value) : String(value)]);
  if (files) {
    body = new FormData();
    for (const field of [...fields.splice(0), ...Object.entries(files)]) body.append(...field);
  }
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const xhr = new XMLHttpRequest();
    xhr.open(method, fields.length ? `${url}?${new URLSearchParams(fields)}` : url);
    xhr.responseType = "blob";
    if (session.key) xhr.setRequestHeader("Authorization", `Bearer ${session.key}`);
    if (json) xhr.setRequestHeader("Content-Type", "application/json");
    if (onUpload) xhr.upload.onprogress = (event) => onUpload(event.loaded, event.total);
    xhr.onload = () => resolve(xhr);
    xhr.onerror = () => reject(unreachable("Check your connection, then try again."));
    xhr.onabort = () => reject(signal?.reason);
    signal?.addEventListener("abort", () => xhr.abort());
    xhr.send(json ? JSON.stringify(json) : body);
  });
}

async function refusal(answer) {
  if (answer.response?.type !== "application/problem+json") {
    return unreachable(`Something in between answered with the status ${answer.status}.`);
  }
  const problem = new Problem(JSON.parse(await answer.response.text()));
  if (problem.status === 401 && session.key) signOut(problem.message);
  return problem;
}

const unreachable = (detail) =>
  new Problem({ title: "The service cannot be reached", detail, status: 503 });

const isObject = (value) => typeof value === "object" && !Array.isArray(value);
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

// A serial number of twenty digits would otherwise be shown rounded.
function keepLongNumbers(_, value, context) {
  const isLong = Number.isInteger(value) && !Number.isSafeInteger(value);
  return isLong ? (context?.source ?? value) : value;
}
