// Starting an evaluation of the library, and opening its report.

import { followJob, getAll, send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { workspace } from "../lib/workspace.js";
import { field, input } from "./controls.js";
import { ask } from "./dialog.js";
import { Progress } from "./progress.js";

export async function evaluationPanel(signal) {
  const { collection } = workspace;
  const jobs = (await getAll("/v1/jobs", { kind: "evaluation" }, signal)).filter(
    (job) => job.parameters.collection === collection,
  );
  const progress = new Progress();
  const report = el("span");
  const start = el("button", { onclick: () => askToStart(collection).then(follow) }, "Evaluate…");

  function offer(job) {
    const href = `/v1/evaluations/${job.id}/report.html`;
    fill(
      report,
      el("a", { href, target: "_blank" }, "Open the report"),
      " ",
      el("small", moment(job.finished_at)),
    );
  }

  async function follow(job) {
    if (!job) return;
    const show = ({ stage, done, total }) => progress.update(stage ?? "Waiting", done, total);
    start.disabled = true;
    try {
      offer(await followJob(job, show, signal));
    } finally {
      start.disabled = false;
      progress.hide();
    }
  }

  const [finished, unfinished] = [["done"], ["queued", "running"]].map((states) =>
    jobs.findLast(({ state }) => states.includes(state)),
  );
  if (finished) offer(finished);
  follow(unfinished);
  return el(
    "section",
    el("h2", "Evaluation"),
    el("p.muted", "How well the key and each search method do on valves that they have not seen."),
    el("p.actions", start, report),
    progress.element,
  );
}

function askToStart(collection) {
  const body = [
    el("p", "This takes a few minutes on a large library. You can leave this view meanwhile."),
    field(
      "Specimens to distort",
      input("queries", 50, { type: "number", min: 1, required: true }),
      "Each takes about a second. More of them give surer curves.",
    ),
  ];
  const submit = ({ queries }) => send("POST", "/v1/evaluations", { collection, queries: Number(queries) });
  return ask({ title: "Evaluate the library", body, action: "Start", submit });
}
