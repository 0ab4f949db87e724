"""More pairs from the training sentences, and teachers to label them."""

from nli_zoo.distillation.growing import grow
from nli_zoo.distillation.labelling import Lessons, label
from nli_zoo.distillation.teachers import CrossEncoder, Ensemble

__all__ = ["CrossEncoder", "Ensemble", "Lessons", "grow", "label"]
