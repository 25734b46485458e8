// Key: walk the tree couplet by couplet, and edit it where you stand. The path is a letter a step: a or b.

import { address, get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { counted, taxonName } from "../lib/format.js";
import { bindShortcuts } from "../lib/shortcuts.js";
import { latestOnly, pause } from "../lib/timing.js";
import { allTaxa, go, workspace } from "../lib/workspace.js";
import { card, thumbnail } from "../parts/cards.js";
import { emptyState } from "../parts/empty-state.js";
import { evaluationPanel } from "../parts/evaluation.js";
import { editButtons } from "../parts/tree-edits.js";
import { versionsPanel } from "../parts/tree-versions.js";

const SIDES = { a: "low", b: "high" };
const TAXA_SHOWN = 4;
const PICTURE_DEPTH = 3;
// Couplets that are only passed through are not drawn.
const LINGER_MILLISECONDS = 300;

export async function showKey(root, signal, startPath = "") {
  const finding = get("/v1/trees/active", { collection: workspace.collection }, signal).catch((error) => {
    if (error.status !== 404) throw error;
  });
  const [tree, features, taxa] = await Promise.all([finding, get("/v1/features", {}, signal), allTaxa()]);
  if (!tree) {
    const advice =
      "A key grows by itself from the library, a few seconds after valves are named or imported.";
    return fill(
      root,
      emptyState(
        "There is no key yet",
        advice,
        el("a.button", { href: "#/library" }, "To the library"),
        el("button", { onclick: () => go() }, "Look again"),
      ),
    );
  }
  const taxaByName = new Map(taxa.map((taxon) => [taxon.name, taxon]));
  const featureOf = (node) => features.find(({ name }) => name === node.feature);
  const walk = el("div.sheet");
  let path = "";

  const drawBranch = latestOnly(signal, async (current, holder, node) => {
    if (!node.couplet) return;
    if (walk.isConnected) await pause(LINGER_MILLISECONDS, current);
    const src = address(`/v1/trees/${tree.id}/picture.svg`, { node: node.node, depth: PICTURE_DEPTH });
    fill(holder, el("img.tree-picture", { src, alt: "This branch of the tree" }));
  });

  function taxonCard([name, specimens]) {
    const taxon = taxaByName.get(name);
    return card(
      taxon && `#/taxon/${taxon.id}`,
      taxon?.example_id && thumbnail(taxon.example_id),
      taxonName(name),
      counted(specimens, "specimen"),
    );
  }

  function lead(node, letter, at) {
    const [branch, words] = [node[SIDES[letter]], featureOf(node).sides?.[at]];
    const held = taxaUnder(branch);
    return el(
      "section.lead",
      el(
        "button",
        { onclick: () => walkTo(path + letter) },
        el("kbd", letter.toUpperCase()),
        el("span", words && el("strong", words), node[`${SIDES[letter]}_text`]),
        el("span.muted", branch.couplet ? `to ${branch.couplet} →` : "→"),
      ),
      el("div.cards", held.slice(0, TAXA_SHOWN).map(taxonCard)),
      el("small", `${counted(branch.specimens, "specimen")} of ${counted(held.length, "taxon", "taxa")}`),
    );
  }

  function walkTo(wanted) {
    let node = tree.root;
    const trail = [];
    path = "";
    for (const letter of wanted) {
      if (!node[SIDES[letter]]) break;
      const before = path;
      trail.push(
        el(
          "button.chip",
          { onclick: () => walkTo(before) },
          el("b", `${node.couplet}${letter}`),
          node[`${SIDES[letter]}_text`],
        ),
      );
      [node, path] = [node[SIDES[letter]], path + letter];
    }
    history.replaceState(null, "", `#/key/${path}`);
    const branch = el("div");
    drawBranch(branch, node);
    fill(
      walk,
      el("div.trail", trail.length ? trail : el("span.muted", "Choose the lead that fits your valve.")),
      el(
        "header.title",
        el("h1", node.couplet ? `Couplet ${node.couplet}: ${featureOf(node).label}` : taxonName(node.taxon)),
        editButtons(tree, node, features),
      ),
      node.couplet
        ? [
            el("p.muted", featureOf(node).meaning),
            el(
              "div.leads",
              Object.keys(SIDES).map((letter, at) => lead(node, letter, at)),
            ),
            branch,
          ]
        : [
            el("p.muted", "The key ends here. The library’s specimens that arrive are of these taxa:"),
            el(
              "div.cards",
              taxaUnder(node)
                .slice(0, 6 * TAXA_SHOWN)
                .map(taxonCard),
            ),
          ],
    );
  }

  const side = el("div.about-key", await Promise.all([versionsPanel(tree, signal), evaluationPanel(signal)]));
  if (signal.aborted) return;
  walkTo(String(startPath));
  fill(root, el("div.key", el("div.walk", walk), el("aside.panel", side)));
  bindShortcuts(signal, [
    { keys: ["a", "b"], does: "Follow that lead", run: (letter) => walkTo(path + letter) },
    { keys: ["Backspace", "ArrowLeft"], does: "One step back", run: () => walkTo(path.slice(0, -1)) },
  ]);
}

/** Pairs of a name and its specimens, the commonest first. */
function taxaUnder(top) {
  const held = new Map();
  const visit = (node) => {
    if (node.couplet) [node.low, node.high].forEach(visit);
    else for (const { taxon, specimens } of node.counts) held.set(taxon, (held.get(taxon) ?? 0) + specimens);
  };
  visit(top);
  return [...held].sort((a, b) => b[1] - a[1]);
}
