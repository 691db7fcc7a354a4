from index_site.replies.models.accounts import ApiToken, Letter
from index_site.replies.models.audit import AuditEntry, DeadComponent, Redaction
from index_site.replies.models.cases import Case, Dispute, Submission, Suggestion
from index_site.replies.models.claims import Claim, OwnerToken, Reply

__all__ = [
    "ApiToken",
    "AuditEntry",
    "Case",
    "Claim",
    "DeadComponent",
    "Dispute",
    "Letter",
    "OwnerToken",
    "Redaction",
    "Reply",
    "Submission",
    "Suggestion",
]
