// Signing in with a key, for when there is no fresh link.

import { signIn } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { input } from "../parts/controls.js";
import { emptyState } from "../parts/empty-state.js";

export function showSignIn(root, reason, onSignedIn) {
  const key = input("key", "", {
    type: "password",
    required: true,
    "aria-label": "Key",
    placeholder: "fru_…",
  });
  const complaint = el("p.complaint", { role: "alert" }, reason && withCommands(reason));
  async function onsubmit(event) {
    event.preventDefault();
    await signIn(key.value.trim()).then(onSignedIn, (refusal) =>
      fill(complaint, withCommands(refusal.message)),
    );
  }
  const advice =
    "Open the link that Frustule printed when it started, or a new one from `frustule link`. Or paste a key.";
  const panel = emptyState(
    "Sign in",
    withCommands(advice),
    el("form.actions", { onsubmit }, key, el("button.primary", "Sign in")),
  );
  panel.append(complaint);
  fill(root, panel);
  key.focus();
}

function withCommands(text) {
  return text.split("`").map((part, at) => (at % 2 ? el("code", part) : part));
}
