"""Fails unless Django's SQLite file is inside the worktree. It runs in `manage.py shell`."""

import os
import sys

from django.db import connection

name = os.path.abspath(connection.settings_dict["NAME"])
if not name.startswith(os.environ["TREEBERTH_PATH"] + "/"):
    sys.exit(f"worktrees would share the database {name}; put it under BASE_DIR")
