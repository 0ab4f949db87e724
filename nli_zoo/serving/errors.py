"""Why rows of a request cannot be scored."""

from nli_zoo.backend import tf
from nli_zoo.text.trees import MAX_WORDS


class Errors:
    """Each row's first fault, or nothing.

    A server merges different clients' rows into one batch, so a bad row is reported in
    the `error` output and never fails the others.
    """

    def __init__(self, count: tf.Tensor) -> None:
        self.messages = tf.fill([count], "")

    @property
    def clear(self) -> tf.Tensor:
        """Which rows have no fault so far."""
        return self.messages == ""

    def add(self, side: str, bad: tf.Tensor | tf.RaggedTensor, reason: str) -> None:
        """Notes a fault in the rows that are `bad`, or that have a `bad` word."""
        if isinstance(bad, tf.RaggedTensor):
            bad = tf.reduce_any(bad, axis=1)
        message = f"The {side} {reason}."
        self.messages = tf.where(bad & self.clear, message, self.messages)

    def check_lengths(self, side: str, lengths: tf.Tensor) -> None:
        """Notes the rows with no tokens, or too many."""
        self.add(side, lengths <= 0, "is empty")
        self.add(side, lengths > MAX_WORDS, f"has more than {MAX_WORDS:,} tokens")

    def check_encoding(self, side: str, texts: tf.Tensor | tf.RaggedTensor) -> None:
        """Notes the rows that are not text."""
        recoded = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")
        self.add(side, recoded != texts, "is not valid UTF-8")
