from django.test import TestCase

from notes.models import Note


class IndexTests(TestCase):
    def test_lists_the_newest_note_last(self) -> None:
        Note.objects.create(body="first")
        Note.objects.create(body="second")

        self.assertEqual(self.client.get("/").json()["notes"][-2:], ["first", "second"])
