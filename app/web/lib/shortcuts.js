// Each view's keys, and the list of them that "?" shows.

let bound = [];

/** Each is `{keys, does, run}`. A key is written as "x", "Enter", "Shift+Enter" or "Ctrl+z". */
export function bindShortcuts(signal, shortcuts) {
  if (signal.aborted) return;
  bound = [...bound, ...shortcuts];
  signal.addEventListener("abort", () => (bound = bound.filter((each) => !shortcuts.includes(each))));
}

export function boundShortcuts() {
  return bound;
}

function written(event) {
  const isCharacter = event.key.length === 1 && event.key !== " ";
  const key = event.key === " " ? "Space" : isCharacter ? event.key.toLowerCase() : event.key;
  return `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.shiftKey && !isCharacter ? "Shift+" : ""}${key}`;
}

addEventListener("keydown", (event) => {
  if (event.altKey || event.defaultPrevented || !event.key || document.querySelector("dialog[open]")) return;
  if (event.target.closest?.("input, textarea, select")) return;
  const key = written(event);
  if (["Enter", "Space"].includes(key) && event.target.closest?.("button, a, summary")) return;
  const shortcut = bound.find(({ keys }) => keys.includes(key));
  if (!shortcut) return;
  event.preventDefault();
  // A key that is held down may move, but must not decide on valves that nobody has seen.
  if (!event.repeat || shortcut.repeats) shortcut.run(key);
});

// A clicked button would keep the focus, and Enter would press it again instead of confirming.
addEventListener("click", (event) => {
  if (event.detail && !event.target.closest?.("dialog")) event.target.closest?.("button, a, summary")?.blur();
});
