"""Outline every training crop with our own outliner, which by now is steadier than its teacher."""

from app.science.frames import Frame, Pyramid
from app.vision.networks import Networks
from app.vision.outliner import trace_valve
from training.corpus import save_outlines, training_examples
from training.teach_valves import textured_box

# The embedder should meet faulty outlines; the outliner should not learn from them.
KEPT_QUALITY = {"valves-relabelled": 0.75, "valves-surest": 0.955}


def main() -> None:
    networks, examples = Networks(), training_examples("valves")
    traced = {}
    for example in examples:
        picture = Pyramid(example.grey())
        valve = trace_valve(
            picture, Frame.upright(*textured_box(picture.pixels).ravel()).grown(1, 0.9), networks
        )
        if valve:
            traced[example.path] = valve
    for name, quality in KEPT_QUALITY.items():
        kept = {path: valve.outline for path, valve in traced.items() if valve.quality >= quality}
        save_outlines(name, kept)
        print(f"{name}: {len(kept)} of {len(examples)}")


if __name__ == "__main__":
    main()
