from collections.abc import Iterator

from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import URL, Text, create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_file=".env", env_prefix="POSTGRES_", extra="ignore")

    host: str
    port: int
    user: str
    password: str
    db: str

    def url(self) -> URL:
        return URL.create("postgresql+psycopg", self.user, self.password, self.host, self.port, self.db)


class Base(DeclarativeBase):
    pass


class Note(Base):
    __tablename__ = "notes"

    id: Mapped[int] = mapped_column(primary_key=True)
    body: Mapped[str] = mapped_column(Text)


engine = create_engine(Settings().url())


def get_session() -> Iterator[Session]:
    with Session(engine) as session:
        yield session
