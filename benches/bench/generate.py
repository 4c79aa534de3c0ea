"""Writes the files of the generated repositories."""

import json
from collections.abc import Mapping
from pathlib import Path

Files = Mapping[str, str]

GITIGNORE = "node_modules/\n.env\n.env.local\n.next/\n"
POSTGRES_ENV = "DATABASE_URL=postgres://app:app@127.0.0.1:5432/shop\nPORT=3000\n"
FILES_PER_FOLDER = 50
SMALL_TABLES = 30

# Exact versions, so that the workload changes only through indirect dependencies.
MANIFEST = {
    "name": "shop",
    "private": True,
    "scripts": {"dev": "next dev", "test": "vitest run", "db:migrate": "node-pg-migrate up"},
    "dependencies": {
        "date-fns": "4.4.0",
        "dotenv": "16.6.1",
        "next": "15.5.31",
        "node-pg-migrate": "7.9.1",
        "pg": "8.23.1",
        "react": "19.3.1",
        "react-dom": "19.3.1",
        "zod": "4.6.7",
    },
    "devDependencies": {
        "@tailwindcss/postcss": "4.3.5",
        "@types/node": "20.19.43",
        "@types/react": "19.3.4",
        "eslint": "9.39.5",
        "eslint-config-next": "15.5.31",
        "tailwindcss": "4.3.5",
        "typescript": "5.9.3",
        "vitest": "3.2.7",
    },
}


def write(folder: Path, files: Files) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def source_path(index: int) -> str:
    return f"src/feature{index // FILES_PER_FOLDER}/part{index}.ts"


def sources(count: int) -> dict[str, str]:
    """TypeScript files of about 2 kB, no two alike."""
    return {
        source_path(index): "".join(
            f"export function price{index}x{line}(cents: number): number {{\n"
            f"  return Math.round(cents * {line + 1}) + {index};\n}}\n\n"
            for line in range(20)
        )
        for index in range(count)
    }


def small_table(number: int) -> str:
    return f"CREATE TABLE lookup{number} (id integer PRIMARY KEY, label varchar(80) NOT NULL);\n"


def migration(number: int, sql: str) -> dict[str, str]:
    # node-pg-migrate wants a timestamp in milliseconds.
    return {f"migrations/{1_700_000_000_000 + number}_step{number}.sql": sql}


def next_app(tracked: int, rows: int) -> dict[str, str]:
    """The whole app but for its lockfile, which is counted in `tracked`."""
    files = {
        ".gitignore": GITIGNORE,
        ".env.example": POSTGRES_ENV,
        "package.json": json.dumps(MANIFEST, indent=2) + "\n",
        "app/layout.tsx": (
            "export default function Layout({ children }: { children: React.ReactNode }) {\n"
            "  return <html><body>{children}</body></html>;\n}\n"
        ),
        "app/page.tsx": "export default function Page() {\n  return <h1>Shop</h1>;\n}\n",
    }
    for number in range(SMALL_TABLES):
        files |= migration(number, small_table(number))
    files |= migration(
        SMALL_TABLES,
        "CREATE TABLE orders (id integer PRIMARY KEY, note text NOT NULL);\n"
        "INSERT INTO orders SELECT n, repeat(md5(n::text), 4)\n"
        f"FROM generate_series(1, {rows}) n;\n",
    )
    return files | sources(tracked - len(files) - 1)


def tiny_app(env: str, config: str, tracked: int = 10) -> dict[str, str]:
    """An app without dependencies, whose steps are those of `config`."""
    return sources(tracked) | {
        ".gitignore": GITIGNORE,
        ".env.example": env,
        "package.json": '{ "name": "shop", "private": true }\n',
        ".claude/treeberth.toml": config,
    }


def migrate_step(run: str) -> str:
    return f"""\
[[setup]]
name = "migrate"
run = {json.dumps(run)}
inputs = ["schema.sql"]
database = true
"""
