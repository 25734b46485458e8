"""Re-ranking by neighbours: scores spread over a graph of near pairs (manifold ranking)."""

import numpy as np

from app.science.arrays import Floats

NEIGHBOURS = 10
# The share of its score that a node passes on, and enough rounds for that to settle.
SPREAD = 0.9
ROUNDS = 20


class NeighbourGraph:
    """Joins each of at least two points to its nearest others, more strongly where that is mutual."""

    def __init__(self, points: Floats) -> None:
        count = len(points)
        neighbours = min(NEIGHBOURS, count - 1)
        norms = np.einsum("ij,ij->i", points, points)
        # Each row lacks its own norm, which changes no order within it.
        squares = (-2 * points) @ points.T
        squares += norms
        np.fill_diagonal(squares, np.inf)
        source = np.repeat(np.arange(count), neighbours)
        target = np.argpartition(squares, neighbours - 1, axis=1)[:, :neighbours].ravel()
        lengths = np.sqrt(np.abs(squares[source, target] + norms[source]))

        # What counts as near depends on how crowded the two ends' surroundings are.
        spacing = lengths.reshape(count, neighbours).mean(axis=1) + 1e-6
        mutual = (target.reshape(count, neighbours)[target] == source[:, None]).any(axis=1)
        weights = np.exp(-((2 * lengths / (spacing[source] + spacing[target])) ** 2)) * (1 + mutual)
        self._source, self._target = np.concatenate([source, target]), np.concatenate([target, source])
        weights = np.tile(weights, 2)
        degrees = np.bincount(self._source, weights)
        self._weights = SPREAD * weights / np.sqrt(degrees[self._source] * degrees[self._target])

    def spread(self, seeds: Floats) -> Floats:
        """Each point's score, once the seeds have flowed along the graph."""
        scores = seeds
        for _ in range(ROUNDS):
            scores = seeds + np.bincount(self._target, self._weights * scores[self._source])
        return scores
