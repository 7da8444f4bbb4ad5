"""Reaching an MLflow store: the output folder's own SQLite file, or MLFLOW_TRACKING_URI."""

import logging
import os
import re
import shlex
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

if TYPE_CHECKING:
    from mlflow import MlflowClient

NO_TELEMETRY = {"MLFLOW_DISABLE_TELEMETRY": "true"}
# MLflow's own retries take minutes to give up on a server that is down.
QUICK_TO_GIVE_UP = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
PASSWORD = re.compile(r"://[^:/]*:(.+)@|[?&;](?:password|pwd)=([^&;]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Connection:
    folder: Path

    @property
    def database(self) -> Path:
        return self.folder.absolute() / "mlflow.db"

    @property
    def is_local(self) -> bool:
        return not os.environ.get("MLFLOW_TRACKING_URI")

    @property
    def uri(self) -> str:
        return os.environ.get("MLFLOW_TRACKING_URI") or _sqlite(self.database)

    @property
    def artifact_location(self) -> str | None:
        """A tracking server keeps artifacts itself. A bare database needs a folder for them."""
        is_database = re.match(r"sqlite|postgres|mysql|mssql", self.uri)
        return (self.folder.absolute() / "mlartifacts").as_uri() if is_database else None

    def open(self) -> "MlflowClient":
        """Call this under the folder's lock: two processes that create one store both crash."""
        os.environ.update({**QUICK_TO_GIVE_UP, **os.environ, **NO_TELEMETRY})
        from mlflow import MlflowClient

        for chatty in ("mlflow", "alembic"):
            logging.getLogger(chatty).setLevel(logging.CRITICAL)
        logging.getLogger("urllib3").setLevel(logging.ERROR)
        if self.is_local and not self.database.exists():
            # An interrupted creation ruins a store, so it only gets its name once it is whole.
            for stale in self.folder.glob(".*.draft.db*"):
                stale.unlink()
            draft = self.database.with_name(f".{uuid.uuid4().hex}.draft.db")
            MlflowClient(_sqlite(draft)).search_experiments()
            draft.replace(self.database)
        return MlflowClient(self.uri)

    def without_password(self, text: str) -> str:
        for match in PASSWORD.finditer(self.uri):
            secret = match[1] or match[2]
            text = text.replace(secret, "***").replace(unquote(secret), "***")
        return text

    def ui_command(self) -> str:
        if self.uri.startswith("http"):
            return f"python -m webbrowser {shlex.quote(re.sub('://.*@', '://', self.uri))}"
        uri = shlex.quote(self.uri) if self.is_local else '"$MLFLOW_TRACKING_URI"'
        return f"MLFLOW_DISABLE_TELEMETRY=true mlflow ui --backend-store-uri {uri}"


def _sqlite(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix(), safe='/: ')}"
