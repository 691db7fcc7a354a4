import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import index_site.replies.models.claims


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("assessments", "0001_initial"),
        ("catalogue", "0001_initial"),
        ("evidence", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Case",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("dispute", "Dispute"),
                            ("submission", "Tool list"),
                            ("suggestion", "Suggested server"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("accepted", "Accepted"),
                            ("rejected", "Rejected"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("by_maintainer", models.BooleanField(default=False, verbose_name="maintainer")),
                ("title", models.TextField()),
                ("text", models.TextField(blank=True, help_text="What its author wrote.")),
                (
                    "fingerprint",
                    models.CharField(help_text="Equal for a request that is sent twice.", max_length=64),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("decided_at", models.DateTimeField(null=True)),
                ("reason", models.TextField(blank=True, help_text="For the decision.")),
                (
                    "component",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="cases",
                        to="catalogue.component",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="cases",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "request",
                "verbose_name_plural": "queue",
                "permissions": [("decide_case", "Can accept or reject a request")],
            },
        ),
        migrations.CreateModel(
            name="DeadComponent",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("catalogue.component",),
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("action", models.CharField(max_length=40)),
                ("subject", models.CharField(blank=True, max_length=60)),
                ("note", models.TextField(blank=True)),
                (
                    "actor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "component",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="audit_entries",
                        to="catalogue.component",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "audit trail",
            },
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                (
                    "case_ptr",
                    models.OneToOneField(
                        auto_created=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        parent_link=True,
                        primary_key=True,
                        serialize=False,
                        to="replies.case",
                    ),
                ),
                ("identifier", models.CharField(max_length=2000)),
            ],
            bases=("replies.case",),
        ),
        migrations.CreateModel(
            name="Claim",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Waiting for proof"),
                            ("verified", "Verified"),
                            ("lapsed", "Lapsed"),
                            ("withdrawn", "Withdrawn"),
                            ("revoked", "Revoked"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=index_site.replies.models.claims.new_claim_token, max_length=60, unique=True
                    ),
                ),
                (
                    "proof",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("dns", "a DNS record"),
                            ("file", "a file on its host"),
                            ("handshake", "a token in its handshake or challenge"),
                            ("package", "a token in the published package"),
                            ("repository", "a file in the repository that the package names"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "holders",
                    models.JSONField(default=dict, help_text="Who held the package when it was verified."),
                ),
                (
                    "last_check",
                    models.JSONField(default=dict, help_text="What was fetched, expected and found."),
                ),
                (
                    "documentation_urls",
                    models.JSONField(default=list, help_text="The pages that this maintainer added."),
                ),
                ("days_missing", models.PositiveSmallIntegerField(default=0)),
                ("days_unanswered", models.PositiveSmallIntegerField(default=0)),
                (
                    "counted_on",
                    models.DateField(help_text="The last day that counted against it.", null=True),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("checked_at", models.DateTimeField(null=True)),
                ("verified_at", models.DateTimeField(null=True)),
                ("confirmed_at", models.DateTimeField(help_text="When the proof was last found.", null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                ("end_reason", models.TextField(blank=True)),
                (
                    "component",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="claims",
                        to="catalogue.component",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="claims",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Letter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject", models.TextField()),
                ("body", models.TextField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OwnerToken",
            fields=[
                (
                    "component",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="owner_token",
                        serialize=False,
                        to="catalogue.component",
                    ),
                ),
                (
                    "sealed",
                    models.TextField(
                        blank=True, help_text="Endpoint, header and token, encrypted. Empty: not kept."
                    ),
                ),
                ("used_at", models.DateTimeField()),
                ("outcome", models.TextField(blank=True)),
                (
                    "refusals",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Daily probes in a row that it failed."
                    ),
                ),
                (
                    "claim",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="replies.claim"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Redaction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("secret", "a leaked secret"), ("personal", "personal data")], max_length=10
                    ),
                ),
                ("reason", models.TextField()),
                (
                    "sealed",
                    models.TextField(
                        help_text="The text, encrypted, so that later scans cannot bring it back."
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "assessments",
                    models.ManyToManyField(related_name="redactions", to="assessments.assessment"),
                ),
                (
                    "component",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="redactions",
                        to="catalogue.component",
                    ),
                ),
                ("evidence", models.ManyToManyField(related_name="redactions", to="evidence.evidence")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Reply",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("withdrawn_at", models.DateTimeField(null=True)),
                (
                    "claim",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replies",
                        to="replies.claim",
                    ),
                ),
                (
                    "component",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replies",
                        to="catalogue.component",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "replies",
            },
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=60)),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "ending",
                    models.CharField(help_text="Its last characters, to tell it from others.", max_length=4),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("used_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="api_tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("revoked_at", None)),
                        fields=("user", "name"),
                        name="one_live_token_a_name",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Dispute",
            fields=[
                (
                    "case_ptr",
                    models.OneToOneField(
                        auto_created=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        parent_link=True,
                        primary_key=True,
                        serialize=False,
                        to="replies.case",
                    ),
                ),
                (
                    "target",
                    models.CharField(
                        choices=[("tool", "Tool"), ("finding", "Finding"), ("evidence", "Evidence")],
                        max_length=10,
                    ),
                ),
                (
                    "key",
                    models.TextField(help_text="The tool's name, the finding's identity or the record's id."),
                ),
                (
                    "concerns",
                    models.CharField(
                        help_text="The digest that a correction would be tied to.", max_length=64
                    ),
                ),
                (
                    "disputed",
                    models.JSONField(
                        default=dict, help_text="What we said, as it stood when it was disputed."
                    ),
                ),
                ("action_class", models.CharField(blank=True, max_length=10)),
                ("catch_all", models.BooleanField(null=True)),
                (
                    "moves",
                    models.JSONField(
                        default=list, help_text="Pairs of assessment ids: original, and corrected."
                    ),
                ),
                (
                    "correction",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="dispute",
                        to="evidence.correction",
                    ),
                ),
                (
                    "evidence",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="evidence.evidence",
                    ),
                ),
            ],
            bases=("replies.case",),
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "case_ptr",
                    models.OneToOneField(
                        auto_created=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        parent_link=True,
                        primary_key=True,
                        serialize=False,
                        to="replies.case",
                    ),
                ),
                (
                    "document",
                    models.BinaryField(help_text="Its definitions, as compressed JSON, while it waits."),
                ),
                (
                    "evidence",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="evidence.evidence",
                    ),
                ),
            ],
            bases=("replies.case",),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["status", "created_at"], name="replies_cas_status_1052d3_idx"),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "open")),
                fields=("fingerprint",),
                name="one_open_case_a_request",
            ),
        ),
        migrations.AddConstraint(
            model_name="claim",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ["pending", "verified"])),
                fields=("component", "user"),
                name="one_live_claim_a_user_and_component",
            ),
        ),
    ]
