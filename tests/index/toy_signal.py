"""A whole signal in one module: the saturated colours of a logo's ink. Tests register it as toy.1.

It stores the logo's region and then three bytes for each colour, so its length varies. A logo in
greys alone lacks it. Two logos score the share of their colours that they have in common.
"""

import struct

import numpy as np

from counterform.options import Box
from counterform.results import Comparison, Explanation
from counterform.signals.interface import Signal

KEY = "toy.1"
REGION = struct.Struct("<4I")


def colours_of(data):
    return {data[at : at + 3] for at in range(REGION.size, len(data), 3)}


class Toy(Signal):
    def describe(self, artwork):
        picture = artwork.picture(side=32)
        ink = picture.pixels[picture.figure] // 128  # each channel is low or high
        colours, counts = np.unique(ink[np.ptp(ink, axis=1) > 0], axis=0, return_counts=True)
        main = colours[counts > 0.1 * len(ink)]
        return REGION.pack(*picture.region) + main.tobytes() if len(main) else None

    def score(self, query, block, logos):
        ours, each = colours_of(query), (colours_of(self.unpack(block, logo)) for logo in logos)
        # Short of 1, so that the same drawing ranks above the same colours.
        return np.array([0.9 * len(ours & one) / len(ours | one) for one in each], np.float32)

    def explain(self, query, block, logo, score):
        theirs = self.unpack(block, logo)
        explanation = Explanation(
            summary=f"They share {len(colours_of(query) & colours_of(theirs))} of their colours.",
            query_region=Box(*REGION.unpack_from(query)),
            logo_region=Box(*REGION.unpack_from(theirs)),
            components=[],
        )
        return Comparison(score=score, explanation=explanation)


SIGNAL = Toy()
