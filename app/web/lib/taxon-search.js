// Finding taxa by what is typed: a code, or the starts of words, as in "nav rad".

const indexed = new WeakMap();

function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim().split(/\s+/).join(" ");
}

function spellings(taxon) {
  if (!indexed.has(taxon)) {
    indexed.set(taxon, {
      code: folded(taxon.code ?? ""),
      names: [taxon.name, ...taxon.synonyms].map(folded),
    });
  }
  return indexed.get(taxon);
}

function startsWords(name, parts) {
  let matched = 0;
  for (const word of name.split(" "))
    if (matched < parts.length && word.startsWith(parts[matched])) matched++;
  return matched === parts.length;
}

/** 0 is an exact match, and -1 none. */
function closeness(taxon, typed) {
  const { code, names } = spellings(taxon);
  const parts = typed.split(" ");
  return [
    code === typed || names.includes(typed),
    code.startsWith(typed) || (names[0].startsWith(parts[0]) && startsWords(names[0], parts)),
    names.some((name) => startsWords(name, parts)),
    names.some((name) => name.includes(typed)),
  ].indexOf(true);
}

/** The best first. Among equals, those named in `favoured` come first, in its order. */
export function searchTaxa(taxa, text, favoured = []) {
  const typed = folded(text);
  const places = new Map(favoured.map((name, place) => [name, place]).reverse());
  const place = (taxon) => places.get(taxon.name) ?? favoured.length;
  return taxa
    .map((taxon) => ({ taxon, rank: typed ? closeness(taxon, typed) : 1 }))
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank || place(a.taxon) - place(b.taxon))
    .map(({ taxon }) => taxon);
}

export function isKnown(taxa, text) {
  const typed = folded(text);
  return taxa.some((taxon) => closeness(taxon, typed) === 0);
}
