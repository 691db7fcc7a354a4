from index_site.replies.models.accounts import ApiToken
from index_site.replies.models.audit import AuditEntry, Redaction
from index_site.replies.models.cases import Case, Dispute, Submission, Suggestion
from index_site.replies.models.claims import Claim, OwnerToken, Reply

__all__ = [
    "ApiToken",
    "AuditEntry",
    "Case",
    "Claim",
    "Dispute",
    "OwnerToken",
    "Redaction",
    "Reply",
    "Submission",
    "Suggestion",
]
