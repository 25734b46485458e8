// Sending many files. Each way gives `{outcomes, problems}`, which accounts for every one.

import { ApiError, followJob, getAll, postForm, submit } from "./api.js";
import { guardingTheTab } from "./timing.js";

const PARALLEL_UPLOADS = 3;
const RELOAD_MILLISECONDS = 2000;
const [BATCH_FILES, BATCH_BYTES] = [1000, 200 * 2 ** 20];

/** Add files to a sample, whose worksheet follows along. Only an import job can open a zip. */
export async function addCaptures(sampleId, files, scale, sheet, progress) {
  if (files.some((file) => /\.zip$/i.test(file.name))) {
    const report = await importFiles(files, { sample_id: sampleId, ...scale }, progress).finally(() =>
      progress.hide(),
    );
    await sheet.predictAgain();
    return report;
  }
  let reloaded = 0;
  const report = await uploadCaptures(sampleId, files, scale, progress, () => {
    if (Date.now() - reloaded < RELOAD_MILLISECONDS) return;
    reloaded = Date.now();
    sheet.load();
  });
  await sheet.load();
  return report;
}

/** One request a capture, so that each can be reviewed as soon as it is in. */
async function uploadCaptures(sampleId, files, scale, progress, onAdded) {
  const report = { outcomes: {}, problems: [] };
  const note = (outcome, problem) => {
    report.outcomes[outcome] = (report.outcomes[outcome] ?? 0) + 1;
    if (problem) report.problems.push(problem);
  };
  const waiting = files.values();
  let done = 0;
  async function work() {
    for (const file of waiting) {
      try {
        const response = await postForm(`/v1/samples/${sampleId}/captures`, { file, ...scale });
        const image = await response.json();
        note(response.status === 201 ? "accepted" : "already_there");
        const cause = "No valve was found. Open it to mark one.";
        if (!image.specimens.length)
          note("empty", { name: file.name, cause, href: `#/identify/${image.id}` });
        onAdded();
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        note(error.status === 415 ? "skipped" : "refused", { name: file.name, cause: error.message });
      }
      progress.update("Analysed", ++done, files.length);
    }
  }
  progress.update("Analysed", 0, files.length);
  await guardingTheTab(() => Promise.all(Array.from({ length: PARALLEL_UPLOADS }, work)));
  return report;
}

/** As import jobs, which go on if the page is closed once the files are sent. */
export async function importFiles(files, fields, progress) {
  const jobs = [];
  // A sheet must meet all of its files in one request.
  const batches = fields.sheet ? [files] : inBatches(files);
  await guardingTheTab(async () => {
    for (const batch of batches) {
      progress.update("Sending the files", jobs.length, batches.length > 1 && batches.length);
      jobs.push(await submit("/v1/imports", { ...fields, file: batch }));
    }
  });
  const report = { outcomes: {}, problems: [] };
  for (const job of jobs) {
    const { result } = await followJob(job, ({ done, total }) => progress.update("Importing", done, total));
    for (const [name, number] of Object.entries(result))
      report.outcomes[name] = (report.outcomes[name] ?? 0) + number;
    const refused = result.refused ? await getAll(`/v1/imports/${job.id}/files`, { status: "refused" }) : [];
    report.problems.push(...refused.map(({ file, cause, row }) => ({ name: file, cause, row })));
  }
  return report;
}

function inBatches(files) {
  const batches = [];
  let bytes = Infinity;
  for (const file of files) {
    if (bytes + file.size > BATCH_BYTES || batches.at(-1).length === BATCH_FILES) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1).push(file);
    bytes += file.size;
  }
  return batches;
}
