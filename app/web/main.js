// Starts the page, and shows the view that the address names.

import { ApiError, get, onSignedOut, signIn } from "./lib/api.js";
import { el, fill } from "./lib/dom.js";
import { loadWorkspace, workspace } from "./lib/workspace.js";
import { emptyState } from "./parts/empty-state.js";
import { showMasthead } from "./parts/masthead.js";
import { toast } from "./parts/toast.js";
import { showCheck } from "./views/check.js";
import { showIdentify } from "./views/identify.js";
import { showKey } from "./views/key.js";
import { showLibrary } from "./views/library.js";
import { showReview } from "./views/review.js";
import { showSamples } from "./views/samples.js";
import { showSignIn } from "./views/sign-in.js";
import { showSketch } from "./views/sketch.js";
import { showSpecimen } from "./views/specimen.js";
import { showTaxon } from "./views/taxon.js";

// Each view with its tab. It is called with its element, a signal that aborts on leaving, and the rest of the path.
const VIEWS = new Map([
  ["identify", [showIdentify, "identify"]],
  ["sketch", [showSketch, "sketch"]],
  ["samples", [showSamples, "samples"]],
  ["sample", [showReview, "samples"]],
  ["library", [showLibrary, "library"]],
  ["taxon", [showTaxon, "library"]],
  ["specimen", [showSpecimen, "library"]],
  ["check", [showCheck, "library"]],
  ["key", [showKey, "key"]],
]);

const ENDED = "The session has ended. Sign in again.";
let visit = new AbortController();
let wasSignedIn = false;

function leave() {
  visit.abort();
  visit = new AbortController();
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  const root = el("div.view");
  fill(document.getElementById("view"), root);
  return root;
}

function askToSignIn(reason) {
  workspace.user = null;
  showMasthead(null);
  showSignIn(leave(), reason, route);
}

async function useLink(secret) {
  history.replaceState(null, "", "#/identify");
  try {
    await signIn(secret);
  } catch (refusal) {
    // A spent link is no trouble to a browser that is signed in already.
    if (!(await get("/v1/me").catch(() => null))) return askToSignIn(refusal.message);
  }
  return route();
}

async function route() {
  const [name, ...rest] = location.hash.slice(2).split("/");
  if (name === "sign-in") return useLink(rest[0]);
  const [show, tab] = VIEWS.get(name) ?? VIEWS.get("identify");
  const root = leave();
  try {
    await loadWorkspace();
    wasSignedIn = true;
    if (!root.isConnected) return;
    showMasthead(tab);
    await show(root, visit.signal, ...rest.map((part) => (/^\d+$/.test(part) ? Number(part) : part)));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (!root.isConnected) return;
    if (error.status === 401) return askToSignIn(wasSignedIn && ENDED);
    const action =
      error.status === 404
        ? el("a.button", { href: `#/${tab}` }, "Go back")
        : el("button", { onclick: route }, "Try again");
    fill(root, emptyState("This cannot be shown", error.message, action));
  }
}

onSignedOut(() => workspace.user && askToSignIn(ENDED));
addEventListener("hashchange", route);
// Handlers need not catch: whatever the service refuses is shown with its cause.
addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  const overtaken = reason.name === "AbortError";
  if (overtaken || reason instanceof ApiError) event.preventDefault();
  if (!overtaken && reason.status !== 401) toast(reason.message, { error: true });
});
// A file dropped beside its target would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
route();
