"""How long a healthy link may go without an acknowledgement."""

from attrs import define

from gameod.net.timing import RttEstimator

MIN_SILENCE, FIRST_SILENCE = 0.3, 0.5
"""The least silence limit, three keepalives; and the least before any round trip is measured."""
TCP_RETRANSMISSION = 0.3
"""What one lost segment may cost a tunnel, beyond a round trip."""
MIN_ACK_GAP, MAX_ACK_GAP = 0.02, 0.5
"""A gap is clamped to these in the mean, so that a burst or an outage does not sway it."""
MAX_LONGEST_GAP, GAP_MEMORY_SECONDS = 1.5, 20
"""A link that has stalled is allowed as long again for a while, since a radio stalls often."""
ACK_GAP_SAMPLES = 16
"""Over about how many acknowledgements the mean gap goes."""
SILENT_RTTS, SILENT_GAPS = 3, 4
"""The round trips that an unproven link may be silent for, and the mean gaps that a proven may."""
SILENCE_PER_LOSS, SILENCE_VARIATIONS, STALL_MARGIN = 2, 2, 1.5
"""Further silence is allowed for loss (seconds at 100 %), for jitter, and beyond the last stall."""


@define
class AckGaps:
    """The seconds between a link's acknowledgements."""

    mean: float
    mean_unheard: float
    """Of the part of a gap in which nothing at all came. A link that is seldom measured dates an
    acknowledgement from when it was earned, which adds its wait at the other end to `mean`."""
    longest: float = 0.0

    def add(self, gap: float, unheard: float) -> None:
        self.mean_unheard += (min(unheard, gap, MAX_ACK_GAP) - self.mean_unheard) / ACK_GAP_SAMPLES
        usual = MIN_ACK_GAP if gap < MIN_ACK_GAP else min(gap, MAX_ACK_GAP)
        self.mean += (usual - self.mean) / ACK_GAP_SAMPLES
        self.longest *= 1 - (gap if gap < 1 else 1) / GAP_MEMORY_SECONDS
        if gap > self.longest:
            self.longest = min(gap, MAX_LONGEST_GAP)

    def silence_limit(self, timing: RttEstimator, loss: float, tunnelled: bool) -> float:
        if not timing.measured:
            return FIRST_SILENCE + SILENT_RTTS * timing.rtt
        gaps = SILENT_GAPS * self.mean
        usual = MIN_SILENCE + gaps + SILENCE_PER_LOSS * loss + timing.least_rtt / 2
        jitter = SILENCE_VARIATIONS * timing.variation
        retransmission = TCP_RETRANSMISSION + timing.rtt if tunnelled else 0
        return max(usual + jitter + retransmission, STALL_MARGIN * self.longest)
