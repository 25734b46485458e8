// Beside the review grid: the evidence for the valve at the cursor.

import { get } from "../lib/api.js";
import { storedValve } from "../lib/pictures.js";
import { latestOnly, pause } from "../lib/timing.js";
import { proposedName } from "../lib/worksheet.js";
import { Evidence } from "./evidence.js";

// Valves that the cursor only passes over are not searched for.
const LINGER_MILLISECONDS = 60;

export class Inspector {
  /** The candidate that the user chose in place of the prediction, or null. */
  override = null;
  #subject;
  #evidence;
  #fetch;

  constructor(signal, onOverride) {
    this.#evidence = new Evidence(signal, ({ taxon }) => {
      if (this.element.inert) return;
      this.override = taxon;
      onOverride();
    });
    this.element = this.#evidence.element;
    this.#fetch = latestOnly(signal, async (current, valve) => {
      this.element.inert = Boolean(valve);
      if (!valve) return this.#evidence.clear("");
      await pause(LINGER_MILLISECONDS, current);
      const [result, picture] = await Promise.all([
        get(`/v1/specimens/${valve.id}/similar`, { k: 1 }, current),
        storedValve(valve.id, current),
      ]);
      current.throwIfAborted();
      this.#evidence.show(result, picture, proposedName(valve));
      this.element.inert = false;
    });
  }

  show(valve) {
    const subject = valve && `${valve.id} ${proposedName(valve)}`;
    if (subject === this.#subject) return;
    [this.#subject, this.override] = [subject, null];
    this.#fetch(valve);
  }

  /** The candidates' names, once they are those of the present valve. */
  get candidates() {
    return this.element.inert ? [] : this.#evidence.candidates.map(({ taxon }) => taxon);
  }

  get shortcuts() {
    return this.#evidence.shortcuts;
  }
}
