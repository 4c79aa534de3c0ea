from django.db import models


class Note(models.Model):
    body = models.TextField()

    class Meta:
        db_table = "notes"
