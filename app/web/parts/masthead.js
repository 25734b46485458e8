// The bar at the top: the views, the collection, the theme, the keys and signing out.

import { send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { bindShortcuts, boundShortcuts } from "../lib/shortcuts.js";
import { switchTheme } from "../lib/theme.js";
import { chooseCollection, go, workspace } from "../lib/workspace.js";
import { select } from "./controls.js";
import { ask } from "./dialog.js";

const TABS = { identify: "Identify", sketch: "Sketch", samples: "Review", library: "Library", key: "Key" };
const KEY_FACES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

export function showMasthead(current) {
  const link = ([tab, label]) =>
    el("a", { href: `#/${tab}`, "aria-current": tab === current ? "page" : null }, label);
  document.title = current ? `${TABS[current]} · Frustule` : "Frustule";
  fill(
    document.getElementById("masthead"),
    el("span.brand", "Frustule"),
    el("nav", current && Object.entries(TABS).map(link)),
    current && workspace.collections.length > 1 && collectionChooser(current),
    current && el("button.quiet", { onclick: showShortcuts }, "Shortcuts"),
    el("button.quiet", { onclick: switchTheme }, "Light / dark"),
    current &&
      el("button.quiet", { onclick: signOut, title: `Signed in as ${workspace.user.name}` }, "Sign out"),
  );
}

function collectionChooser(tab) {
  const onchange = (event) => (chooseCollection(event.target.value), go(`#/${tab}`));
  const names = Object.fromEntries(workspace.collections.map(({ name }) => [name, name]));
  return select("collection", names, workspace.collection, { onchange, "aria-label": "Collection" });
}

function showShortcuts() {
  const face = (key) =>
    el(
      "kbd",
      key.replace(/\w+$/, (last) => KEY_FACES[last] ?? last[0].toUpperCase() + last.slice(1)),
    );
  const rows = boundShortcuts().map(({ keys, does }) => el("div", el("dt", keys.map(face)), el("dd", does)));
  ask({ title: "Shortcuts in this view", body: el("dl.shortcuts", rows) });
}

async function signOut() {
  await send("DELETE", "/session");
  location.reload();
}

bindShortcuts(new AbortController().signal, [{ keys: ["?"], does: "Show this list", run: showShortcuts }]);
