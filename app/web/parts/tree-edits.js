// Editing one node of the tree. Each edit shows what it would do before it is saved.

import { send } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { taxonName, typedNumber, whole } from "../lib/format.js";
import { go } from "../lib/workspace.js";
import { field, input, select } from "./controls.js";
import { ask } from "./dialog.js";
import { pickTaxon } from "./taxon-picker.js";

const CHANGES_SHOWN = 8;

export function editButtons(tree, node, features) {
  const route = `/v1/trees/${tree.id}/edits`;

  async function preview(change) {
    const edit = { ...change, node: node.node };
    return { edit, effect: await send("POST", route, { ...edit, preview: true }) };
  }

  async function offer(previewing) {
    const previewed = await previewing;
    if (!previewed) return;
    const [body, submit] = [describe(previewed.effect), () => send("POST", route, previewed.edit)];
    if (await ask({ title: "Save as a new version?", body, action: "Save", submit })) go();
  }

  function askTest(title, edit) {
    const options = features.map(({ name, label, unit }) => [name, unit ? `${label} (${unit})` : label]);
    const body = [
      field("Character", select("feature", Object.fromEntries(options), node.feature)),
      field(
        "Threshold",
        input("threshold", node.threshold, { required: true, inputmode: "decimal" }),
        "Values up to and including this follow lead A.",
      ),
    ];
    function submit({ feature, threshold }) {
      if (!Number.isFinite(typedNumber(threshold))) throw new Error("The threshold must be a number.");
      return preview({ edit, feature, threshold: typedNumber(threshold) });
    }
    return ask({ title, body, action: "Preview", submit });
  }

  async function askTaxon() {
    const picked = await pickTaxon({
      title: "Where this lead ends",
      action: "Preview",
      favoured: node.counts.map(({ taxon }) => taxon),
    });
    return picked && preview({ edit: "rename_leaf", taxon: picked.taxon });
  }

  const edits = node.couplet
    ? {
        "Change the test…": () => askTest("Change the test", "change_test"),
        "Prune…": () => preview({ edit: "prune" }),
      }
    : { "Rename…": askTaxon, "Split…": () => askTest("Split this leaf", "split_leaf") };
  edits["Regrow…"] = () => preview({ edit: "regrow" });
  return Object.entries(edits).map(([label, start]) =>
    el("button", { onclick: () => offer(start()) }, label),
  );
}

function describe({ tree, before, after, changes, warnings }) {
  const headings = el("tr", el("th", "Taxon"), el("th.number", "Named rightly"));
  const change = (each) =>
    el("tr", el("td", taxonName(each.taxon)), el("td.number", `${each.before} → ${each.after}`));
  return [
    el("p.muted", tree.note),
    el(
      "p",
      `Of the library’s ${whole(after.specimens)} specimens, the key would name `,
      el("strong", whole(after.right)),
      ` rightly. It names ${whole(before.right)} now.`,
    ),
    warnings.map((warning) => el("p.notice", warning)),
    changes.length > 0 &&
      el("table.listing.dense", el("thead", headings), changes.slice(0, CHANGES_SHOWN).map(change)),
    changes.length > CHANGES_SHOWN && el("small", `And ${changes.length - CHANGES_SHOWN} more taxa.`),
  ];
}
