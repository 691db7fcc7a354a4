from django.contrib.auth.models import User

from index_site.catalogue.models import Component
from index_site.replies.models import AuditEntry


def audit(
    actor: User | None, action: str, component: Component | None, subject: object = "", note: str = ""
) -> None:
    AuditEntry.objects.create(
        actor=actor, action=action, component=component, subject=str(subject), note=note
    )
