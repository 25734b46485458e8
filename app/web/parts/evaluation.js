// Starting an evaluation of the library, and opening its report.

import { followJob, getAll, send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { workspace } from "../lib/workspace.js";
import { Progress } from "./progress.js";

export async function evaluationPanel(signal) {
  const { collection } = workspace;
  const jobs = (await getAll("/v1/jobs", { kind: "evaluation" }, signal)).filter(
    (job) => job.parameters.collection === collection,
  );
  const progress = new Progress();
  const report = el("span");
  const start = el(
    "button",
    { onclick: () => follow(send("POST", "/v1/evaluations", { collection })) },
    "Evaluate",
  );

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
    start.disabled = true;
    try {
      offer(
        await followJob(
          await job,
          ({ stage, done, total }) => progress.update(stage ?? "Waiting", done, total),
          signal,
        ),
      );
    } finally {
      start.disabled = false;
      progress.hide();
    }
  }

  const [finished, unfinished] = [["done"], ["queued", "running"]].map((states) =>
    jobs.findLast(({ state }) => states.includes(state)),
  );
  if (finished) offer(finished);
  if (unfinished) follow(unfinished);
  return el(
    "section",
    el("h2", "Evaluation"),
    el("p.muted", "How well the key and each search method do on valves that they have not seen."),
    el("p.actions", start, report),
    progress.element,
  );
}
