import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workloads", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Recheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("contract_digest", models.CharField(max_length=64)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("INCOMPLETE", "INCOMPLETE"),
                            ("SCALE", "SCALE"),
                            ("ASSIST", "ASSIST"),
                            ("STOP", "STOP"),
                        ],
                        max_length=12,
                    ),
                ),
                ("reason", models.TextField()),
                ("checked_at", models.DateTimeField(auto_now_add=True)),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="rechecks", to="workloads.version"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("version", "contract_digest"), name="one_recheck_per_contract")
                ],
            },
        ),
    ]
