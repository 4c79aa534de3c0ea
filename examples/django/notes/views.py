from django.db import connection
from django.http import HttpRequest, JsonResponse

from notes.models import Note


def index(request: HttpRequest) -> JsonResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_database()")
        (database,) = cursor.fetchone()
    bodies = Note.objects.order_by("id").values_list("body", flat=True)
    return JsonResponse({"database": database, "notes": list(bodies)})
