// What every view shares: who is signed in, the chosen collection, and the list of taxa.

import { get, getAll } from "./api.js";

export const workspace = { user: null, collections: [], collection: "default" };
let taxa = null;

export async function loadWorkspace() {
  forgetTaxa();
  [workspace.user, workspace.collections] = await Promise.all([get("/v1/me"), get("/v1/collections")]);
  const kept = localStorage.getItem("collection");
  workspace.collection = workspace.collections.some(({ name }) => name === kept) ? kept : "default";
}

export function chooseCollection(name) {
  localStorage.setItem("collection", name);
  workspace.collection = name;
}

/** Every taxon, with its specimens counted in the chosen collection. */
export function allTaxa() {
  taxa ??= getAll("/v1/taxa", { collection: workspace.collection }).catch((error) => {
    forgetTaxa();
    throw error;
  });
  return taxa;
}

export function forgetTaxa() {
  taxa = null;
}

/** Show the view at this path, afresh even if it is the present one. */
export function go(path = location.hash) {
  if (path === location.hash) dispatchEvent(new Event("hashchange"));
  else location.hash = path;
}
