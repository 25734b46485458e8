// The page's only way to the service.

import { pause } from "./timing.js";

const BUSY_RETRIES = 5;
let signedOut = () => {};

/** A refusal, whose message names the cause. The status is 0 where the service did not answer. */
export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function onSignedOut(listener) {
  signedOut = listener;
}

export function address(path, params = {}) {
  const query = String(new URLSearchParams(pairs(params)));
  return query ? `${path}?${query}` : path;
}

export async function request(url, options = {}, retries = BUSY_RETRIES) {
  const response = await fetch(url, options).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new ApiError("The service does not answer. Check that it is running, then try again.", 0);
  });
  if (response.ok) return response;
  if (response.status === 503 && retries) {
    await pause(1000 * (Number(response.headers.get("Retry-After")) || 1), options.signal);
    return request(url, options, retries - 1);
  }
  if (response.status === 401) signedOut();
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(problem.detail ?? `The service answered ${response.status}.`, response.status);
}

export async function get(path, params, signal) {
  return (await request(address(path, params), { signal })).json();
}

/** Every item of a paged listing. */
export async function getAll(path, params, signal) {
  const items = [];
  let after = null;
  do {
    const page = await get(path, { ...params, after, limit: 1000 }, signal);
    items.push(...page.items);
    after = page.next;
  } while (after);
  return items;
}

export async function send(method, path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const response = await request(path, { method, headers, body: JSON.stringify(body), signal });
  return response.status === 204 ? null : response.json();
}

export function postForm(path, fields, signal) {
  const body = new FormData();
  for (const [name, value] of pairs(fields)) body.append(name, value);
  return request(path, { method: "POST", body, signal });
}

export async function submit(path, fields, signal) {
  return (await postForm(path, fields, signal)).json();
}

export async function signIn(secret) {
  if (!/^[ -~]+$/.test(secret))
    throw new ApiError("That is not a key: it has characters that no key has.", 401);
  await request("/session", { method: "POST", headers: { Authorization: `Bearer ${secret}` } });
}

/** Follow a job to its end. */
export async function followJob(job, onProgress, signal) {
  while (["queued", "running"].includes(job.state)) {
    onProgress(job);
    await pause(500, signal);
    job = await get(`/v1/jobs/${job.id}`, {}, signal);
  }
  if (job.state !== "done") throw new ApiError(job.error ?? "The job was cancelled.", 409);
  return job;
}

function pairs(fields) {
  return Object.entries(fields)
    .flatMap(([name, value]) => [value].flat().map((each) => [name, each]))
    .filter(([, value]) => value != null && value !== "");
}
