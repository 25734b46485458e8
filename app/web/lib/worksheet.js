// A sample's valves while they are reviewed. A decision shows at once, and goes to the service in its turn.

import { get, getAll, send } from "./api.js";
import { guardingTheTab } from "./timing.js";

// Less likely predictions are mostly debris. They stand apart, so that confirming a whole taxon leaves them out.
const LEAST_SURE = 0.05;
const UNWATCHED = { onValves() {}, onCounts() {} };

export class Worksheet {
  valves = [];
  counts = null;
  #byId = new Map();
  #route;
  #listeners = UNWATCHED;
  #queue = Promise.resolve();
  #unsent = new Set();
  #undoable = [];

  constructor(sampleId) {
    this.#route = `/v1/samples/${sampleId}`;
  }

  /** Call `onValves` and `onCounts` at each change, until the signal aborts. */
  watch(signal, listeners) {
    this.#listeners = listeners;
    signal.addEventListener("abort", () => (this.#listeners = UNWATCHED));
  }

  /** Fetch the valves and their counts, after whatever is still on its way to the service. */
  load() {
    return this.#inTurn(() => this.#fetch());
  }

  /** `say(valve)` gives `{taxon, doubt, rejected}`. */
  decide(valves, say) {
    const decisions = valves.map((valve) => ({
      specimen_id: valve.id,
      taxon: null,
      doubt: null,
      rejected: false,
      ...say(valve),
    }));
    this.#unsent.add(decisions);
    this.#apply(decisions);
    this.#listeners.onValves();
    return this.#inTurn(async () => {
      try {
        this.#undoable.push(await send("POST", "/v1/reviews", { decisions }));
      } catch (error) {
        // What was not saved must not look saved, even if the service cannot be asked for the truth.
        this.#unsent.delete(decisions);
        this.#apply(decisions.map(({ specimen_id }) => this.#byId.get(specimen_id)?.saved ?? {}));
        this.#unsent.forEach((later) => this.#apply(later));
        this.#listeners.onValves();
        throw error;
      }
      this.#unsent.delete(decisions);
      for (const decision of decisions)
        Object.assign(this.#byId.get(decision.specimen_id) ?? {}, { saved: decision });
      if (!this.#unsent.size) await this.#count();
    });
  }

  /** Take back the latest decision, and give the valves that it concerned. */
  undo() {
    return this.#inTurn(async () => {
      const review = this.#undoable.at(-1);
      if (!review) return [];
      await send("POST", `/v1/reviews/${review.id}/undo`).catch((error) => {
        if (error.status === 409) this.#undoable.pop();
        throw error;
      });
      this.#undoable.pop();
      await this.#fetch();
      return review.specimen_ids.map((id) => this.#byId.get(id)).filter(Boolean);
    });
  }

  predictAgain() {
    return this.#inTurn(async () => {
      await send("POST", `${this.#route}/predict`);
      await this.#fetch();
    });
  }

  /** Resolves once every decision so far has reached the service. */
  saved() {
    return this.#queue;
  }

  withStatus(status) {
    return this.valves.filter((valve) => valve.status === status);
  }

  /** The valves of one status by name, the surest first. Groups keep their order as they empty. */
  groups(status) {
    const surest = new Map();
    for (const { prediction } of this.valves) {
      if (prediction)
        surest.set(prediction.taxon, Math.max(prediction.probability, surest.get(prediction.taxon) ?? 0));
    }
    const sureness = ({ prediction }) => prediction?.probability ?? 0;
    const isUnsure = (valve) => status === "open" && sureness(valve) < LEAST_SURE;
    const nameOf = (valve) => (status === "rejected" || isUnsure(valve) ? null : proposedName(valve));
    const rank = ({ name, isTaxon }) => (status !== "open" ? 0 : isTaxon ? surest.get(name) : -1);
    return [...Map.groupBy(this.withStatus(status), nameOf)]
      .map(([name, items]) => ({
        name: name ?? (status === "open" ? "Like nothing in the library" : "Rejected"),
        isTaxon: name != null,
        items: items.sort((a, b) => sureness(b) - sureness(a) || a.id - b.id),
      }))
      .sort((a, b) => rank(b) - rank(a) || a.name.localeCompare(b.name));
  }

  async #fetch() {
    const [valves] = await Promise.all([getAll(`${this.#route}/specimens`), this.#count()]);
    // A valve stays the same object, so that the selection outlives a reload.
    this.valves = valves.map((valve) => {
      const saved = {
        specimen_id: valve.id,
        taxon: valve.taxon,
        doubt: valve.doubt,
        rejected: valve.status === "rejected",
      };
      return Object.assign(this.#byId.get(valve.id) ?? {}, valve, { saved });
    });
    this.#byId = new Map(this.valves.map((valve) => [valve.id, valve]));
    this.#unsent.forEach((decisions) => this.#apply(decisions));
    this.#listeners.onValves();
  }

  async #count() {
    this.counts = await get(`${this.#route}/counts`);
    this.#listeners.onCounts();
  }

  #apply(decisions) {
    for (const { specimen_id, taxon, doubt, rejected } of decisions) {
      const status = rejected ? "rejected" : taxon ? "confirmed" : "open";
      Object.assign(this.#byId.get(specimen_id) ?? {}, { taxon, doubt, status });
    }
  }

  #inTurn(work) {
    const turn = this.#queue.then(work);
    this.#queue = turn.catch(() => {});
    return this.#unsent.size ? guardingTheTab(() => turn) : turn;
  }
}

export function proposedName(valve) {
  return valve.taxon ?? valve.prediction?.taxon ?? null;
}
