from django.db import migrations, models


class Migration(migrations.Migration):
    operations = (migrations.CreateModel("Event", [("id", models.AutoField(primary_key=True))]),)
