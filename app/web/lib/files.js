// Getting files from the user. Each is renamed to its path inside the folder that was given.

import { el } from "./dom.js";

export function chooseFiles({ folder = false, multiple = true } = {}) {
  const input = el("input", { type: "file", multiple, webkitdirectory: folder });
  return new Promise((resolve) => {
    input.onchange = () =>
      resolve(inOrder([...input.files].map((file) => named(file, file.webkitRelativePath))));
    input.oncancel = () => resolve([]);
    input.click();
  });
}

/** Call `take(files)` for whatever is dropped on the element, folders included. */
export function acceptDrops(target, take) {
  target.addEventListener("dragover", (event) => {
    if (event.dataTransfer.types.includes("Files")) target.classList.add("dropping");
  });
  target.addEventListener("dragleave", () => target.classList.remove("dropping"));
  target.addEventListener("drop", async (event) => {
    target.classList.remove("dropping");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) =>
      item.webkitGetAsEntry() ? walk(item.webkitGetAsEntry()) : item.getAsFile(),
    );
    const files = inOrder((await Promise.all(found)).flat());
    if (files.length) await take(files);
  });
}

export function folderName(files) {
  return files[0].name.includes("/") ? files[0].name.split("/")[0] : "";
}

async function walk(entry) {
  if (entry.isFile) return [named(await new Promise(entry.file.bind(entry)), entry.fullPath.slice(1))];
  const reader = entry.createReader();
  const files = [];
  // A reader gives a hundred entries at a time.
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length;) {
    files.push(...(await Promise.all(batch.map(walk))).flat());
  }
  return files;
}

function named(file, path) {
  return path ? new File([file], path) : file;
}

function inOrder(files) {
  const order = new Intl.Collator(undefined, { numeric: true });
  const isHidden = (file) => /(^|\/)(\.|__MACOSX\/)/.test(file.name);
  return files.filter((file) => !isHidden(file)).sort((a, b) => order.compare(a.name, b.name));
}
