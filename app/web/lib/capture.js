// One capture on the bench. A dropped file is only searched; it is stored when a valve in it is first decided on.

import { ApiError, get, postForm, request, send, submit } from "./api.js";
import { coincide } from "./geometry.js";
import { noteRedrawn } from "./pictures.js";
import { workspace } from "./workspace.js";

const PICTURE_SIDE = 4096;

export class Capture {
  /** The stored image, or null while it is only a file. */
  image = null;
  valves = [];
  #fields;

  static async fromFile(file, scale, signal) {
    const capture = new Capture();
    capture.#fields = { file, collection: workspace.collection, ...scale };
    const [found, picture] = await Promise.all([
      submit("/v1/search", capture.#fields, signal),
      postForm(`/v1/preview?size=${PICTURE_SIDE}`, { file }, signal),
    ]);
    return capture.#open(file.name, found, picture, signal);
  }

  static async fromStore(imageId, signal) {
    const capture = new Capture();
    const [image, picture] = await Promise.all([
      get(`/v1/images/${imageId}`, {}, signal),
      request(`/v1/images/${imageId}/thumbnail?size=${PICTURE_SIDE}`, { signal }),
    ]);
    capture.image = image;
    return capture.#open(image.filename ?? `Image ${imageId}`, image, picture, signal);
  }

  async #open(name, { width, height, um_per_px, specimens }, picture, signal) {
    const blob = await picture.blob();
    const bitmap = await createImageBitmap(blob);
    signal.throwIfAborted();
    const url = URL.createObjectURL(blob);
    return Object.assign(this, { name, width, height, umPerPx: um_per_px, valves: specimens, bitmap, url });
  }

  close() {
    URL.revokeObjectURL(this.url);
  }

  /** The valve with its candidates. */
  async identify(valve, signal) {
    return valve.id ? get(`/v1/specimens/${valve.id}/similar`, { k: 1 }, signal) : valve;
  }

  /** The same capture at another scale. */
  async rescaled(scale, signal) {
    if (!this.image) return Capture.fromFile(this.#fields.file, scale, signal);
    await send("PATCH", `/v1/images/${this.image.id}`, scale);
    return Capture.fromStore(this.image.id, signal);
  }

  /** Outline the valve at `{point}` or in `{box}`, as a new one or in place of another. */
  async mark(hint, replaced) {
    let valve;
    if (this.image) {
      valve = await this.#storeMark(hint, replaced);
    } else {
      const asText = Object.fromEntries(
        Object.entries(hint).map(([kind, numbers]) => [kind, String(numbers)]),
      );
      const [found] = (await submit("/v1/search", { ...this.#fields, ...asText })).specimens;
      if (!found) throw new ApiError("No valve was found there. Try a box that fits it closely.", 422);
      valve = { ...found, hint, replaces: replaced?.replaces ?? replaced?.outline };
    }
    this.valves = replaced ? this.valves.with(this.valves.indexOf(replaced), valve) : [...this.valves, valve];
    // A new valve takes the name that waited for it.
    if (this.image?.unassigned_taxon) await this.#refresh();
    return valve;
  }

  /** Gives the review, which `undo` takes. */
  async decide(valve, { taxon = null, doubt = null, rejected = false }) {
    await this.#store();
    const review = await send("POST", "/v1/reviews", {
      decisions: [{ specimen_id: valve.id, taxon, doubt, rejected }],
    });
    await this.#refresh();
    return review;
  }

  async undo(review) {
    await send("POST", `/v1/reviews/${review.id}/undo`);
    await this.#refresh();
  }

  async #refresh() {
    this.image = await get(`/v1/images/${this.image.id}`);
    for (const valve of this.valves)
      Object.assign(
        valve,
        this.image.specimens.find(({ id }) => id === valve.id),
      );
  }

  /** Store the file, and repeat on the stored image each mark that was made here. */
  async #store() {
    const image = this.image ?? (await submit("/v1/images", this.#fields));
    this.image = image;
    const storedAs = (outline) =>
      outline && image.specimens.find((stored) => coincide(stored.outline, outline));
    for (const valve of this.valves.filter(({ id }) => !id)) {
      const hint = valve.hint ?? { polygon: valve.outline };
      Object.assign(
        valve,
        storedAs(valve.outline) ?? (await this.#storeMark(hint, storedAs(valve.replaces))),
      );
    }
  }

  #storeMark(hint, replaced) {
    if (!replaced?.id) return send("POST", `/v1/images/${this.image.id}/specimens`, hint);
    noteRedrawn(replaced.id);
    return send("PUT", `/v1/specimens/${replaced.id}/outline`, hint);
  }
}
