"""The README and the pages under docs/, and the examples in them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
}
MANUAL = "\n".join(PAGES.values())
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Example:
    page: str
    line: int
    text: str
    before: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def examples(language):
    return [
        Example(path.name, text.count("\n", 0, block.start()) + 1, block[2], text[: block.start()])
        for path, text in PAGES.items()
        for block in FENCED.finditer(text)
        if block[1] == language
    ]
