"""SavedModel export, and requests for it."""

from nli_zoo.serving.client import parsed_request, rest_body
from nli_zoo.serving.saved_model import export

__all__ = ["export", "parsed_request", "rest_body"]
