from django.test import TestCase

from notes.models import Note


class IndexTests(TestCase):
    def test_lists_the_notes_oldest_first(self) -> None:
        Note.objects.create(body="first")
        Note.objects.create(body="second")

        self.assertEqual(self.client.get("/").json()["notes"], ["first", "second"])
