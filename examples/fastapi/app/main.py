from typing import Annotated

from fastapi import Depends, FastAPI
from pydantic import BaseModel
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.db import Note, get_session

app = FastAPI()


class Overview(BaseModel):
    database: str
    notes: list[str]


@app.get("/")
def index(session: Annotated[Session, Depends(get_session)]) -> Overview:
    return Overview(
        database=session.scalars(select(func.current_database())).one(),
        notes=list(session.scalars(select(Note.body).order_by(Note.id))),
    )
