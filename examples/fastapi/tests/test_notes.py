from collections.abc import Iterator

import pytest
from fastapi.testclient import TestClient
from sqlalchemy.orm import Session

from app.db import Note, engine, get_session
from app.main import app


@pytest.fixture
def session() -> Iterator[Session]:
    """Shared with the app and never committed, so a test leaves no rows behind."""
    with Session(engine) as session:
        app.dependency_overrides[get_session] = lambda: session
        yield session
        app.dependency_overrides.clear()


def test_lists_the_newest_note_last(session: Session) -> None:
    session.add_all([Note(body="first"), Note(body="second")])

    assert TestClient(app).get("/").json()["notes"][-2:] == ["first", "second"]
