from django.conf import settings
from django.db import migrations, models


def seed(apps, editor):
    apps.get_model("shop", "Product").objects.create(name=settings.FIRST_PRODUCT)


class Migration(migrations.Migration):
    operations = (
        migrations.CreateModel(
            "Product",
            [("id", models.AutoField(primary_key=True)), ("name", models.TextField(unique=True))],
        ),
        migrations.RunPython(seed),
    )
