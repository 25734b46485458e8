"""A tree to print or keep: its rules and key as text, and the key as a page."""

from collections import defaultdict

from app.science.glossary import FEATURES
from app.services.documents import render
from app.services.trees.versions import Opened
from app.services.trees.views import show_key, show_rules


def rules_text(opened: Opened) -> str:
    return render("rules.txt", tree=opened.version, rules=show_rules(opened.tree, opened.naming))


def key_document(opened: Opened, template: str) -> str:
    root = opened.root
    couplets = show_key(root).couplets
    places = defaultdict(list)
    for couplet in couplets:
        for letter, lead in zip("ab", couplet.leads, strict=True):
            if lead.taxon is not None:
                places[lead.taxon].append((couplet.number, letter, lead.specimens))
    used = {couplet.feature for couplet in couplets}
    return render(
        template,
        tree=opened.version,
        root=root,
        couplets=couplets,
        index=[
            (taxon, sorted(places[taxon], key=lambda at: -at[2]))
            for taxon in sorted(places, key=str.casefold)
        ],
        features=sorted((f for f in FEATURES if f.name in used), key=lambda f: f.label.casefold()),
    )
