// All that speaks for a name: the verdict, the candidates, their references and ranges, and the tree's reasons.

import { el, fill } from "../lib/dom.js";
import { flagChips, probability, taxonName } from "../lib/format.js";
import { storedValve } from "../lib/pictures.js";
import { latestOnly } from "../lib/timing.js";
import { emptyLibraryNotice } from "./empty-state.js";
import { measures } from "./measures.js";
import { plate } from "./plate.js";

export class Evidence {
  element = el("div.evidence");
  /** The candidate whose references are shown. */
  candidate = null;
  #result = null;
  #ownPicture = null;
  #stage = el("div.stage");
  #enlarger = el("button.quiet", { onclick: () => this.#enlarge() }, "Enlarge", el("kbd", "L"));
  #onChoose;
  #drawPlate;

  constructor(signal, onChoose) {
    this.#onChoose = onChoose;
    this.#drawPlate = latestOnly(signal, async (current) => {
      this.#stage.classList.add("waiting");
      const reference = async ({ specimen_id }, at) => ({
        ...(await storedValve(specimen_id, current)),
        caption: `ref. ${at + 1}`,
        href: `#/specimen/${specimen_id}`,
      });
      const [own, ...others] = await Promise.all([
        this.#ownPicture,
        ...(this.candidate?.references ?? []).map(reference),
      ]);
      current.throwIfAborted();
      fill(this.#stage, plate([{ ...own, caption: "this one" }, ...others]), this.#enlarger).classList.remove(
        "waiting",
      );
    });
  }

  /** `ownPicture` may be a promise. The candidate called `preferred` is shown first, if there is one. */
  show(result, ownPicture, preferred) {
    [this.#result, this.#ownPicture] = [result, ownPicture];
    this.candidate =
      result.candidates.find(({ taxon }) => taxon === preferred) ?? result.candidates[0] ?? null;
    this.#draw();
  }

  clear(message) {
    [this.#result, this.candidate] = [null, null];
    fill(this.element, el("p.muted", message));
  }

  choose(place) {
    if (!this.candidates[place]) return;
    const hadFocus = this.element.contains(document.activeElement);
    this.candidate = this.#result.candidates[place];
    this.#draw();
    if (hadFocus) this.element.querySelector("[aria-pressed=true]").focus();
    this.#onChoose(this.candidate);
  }

  get candidates() {
    return this.#result?.candidates ?? [];
  }

  get shortcuts() {
    return [
      { keys: ["1", "2", "3", "4", "5"], does: "Choose that candidate", run: (key) => this.choose(key - 1) },
      { keys: ["l"], does: "Enlarge or shrink the references", run: () => this.#enlarge() },
    ];
  }

  #enlarge() {
    const label = this.element.classList.toggle("enlarged") ? "Shrink" : "Enlarge";
    fill(this.#enlarger, label, el("kbd", "L"));
  }

  #draw() {
    const [result, chosen] = [this.#result, this.candidate];
    const row = (candidate, place) =>
      el(
        "button.candidate",
        {
          "aria-pressed": candidate === chosen,
          vars: { share: candidate.probability },
          onclick: () => this.choose(place),
        },
        el("kbd", `${place + 1}`),
        taxonName(candidate.taxon),
        el("span.code", candidate.code),
        el("span.share", probability(candidate.probability)),
      );
    fill(
      this.element,
      chosen
        ? [verdict(result), el("div.candidates", result.candidates.slice(0, 5).map(row))]
        : emptyLibraryNotice(),
      this.#stage,
      measures(result.measurements, chosen?.ranges),
      chosen && about(chosen),
      result.tree && reasons(result.tree),
    );
    this.#drawPlate();
  }
}

// Links open beside the page, which may hold a capture that is stored nowhere.
function about({ taxon_id, description }) {
  const link = el("a", { href: `#/taxon/${taxon_id}`, target: "_blank" }, "All its references ↗");
  return el("p.prose", description && `${description} `, link);
}

function verdict({ verdict: level, genera: [genus], flags }) {
  const [headline, advice] = {
    species: ["Sure of the species"],
    genus: ["Sure of the genus only", [taxonName(genus.genus), ` ${probability(genus.probability)}`]],
    unknown: ["Not sure", !flags.length && "it may not be in the library"],
  }[level];
  return el(`p.verdict.${level}`, el("strong", headline), el("span.advice", advice), flagChips(flags));
}

function reasons({ taxon, rule, stale }) {
  const step = (line) => {
    const [, test, own] = line.match(/^\S+ (.*?)(?: \(((?:this specimen|missing).*)\))?$/s);
    return el("li", test, own && el("span.muted", ` · ${own.replace(/^this specimen: /, "here ")}`));
  };
  return el(
    "section.reasons",
    el("h3", "The key leads to ", taxonName(taxon)),
    el("ol", rule.slice(0, -1).map(step)),
    stale && el("small", "The library has changed since this key was grown."),
  );
}
