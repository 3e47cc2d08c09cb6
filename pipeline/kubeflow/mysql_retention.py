"""Deletes the rows of a model's old runs, in SQL, since ML Metadata has no call for it."""

from collections.abc import Collection
from typing import Any

import pymysql

from pixelgate.components.common.progress import log

_RUNS = """
    SELECT DISTINCT run.id, run.name FROM Context AS model
    JOIN Type AS model_type ON model_type.id = model.type_id AND model_type.name = 'pipeline'
    JOIN Association AS of_model ON of_model.context_id = model.id
    JOIN Association AS of_run ON of_run.execution_id = of_model.execution_id
    JOIN Context AS run ON run.id = of_run.context_id
    JOIN Type AS run_type ON run_type.id = run.type_id AND run_type.name = 'pipeline_run'
    WHERE model.name = %s ORDER BY run.id DESC
"""
# Each table that holds a part of the thing, with the column that names it.
_EXECUTION = {
    "Event": "execution_id",
    "Association": "execution_id",
    "ExecutionProperty": "execution_id",
    "Execution": "id",
}
_ARTIFACT = {"Attribution": "artifact_id", "ArtifactProperty": "artifact_id", "Artifact": "id"}
_CONTEXT = {
    "Attribution": "context_id",
    "ParentContext": "context_id",
    "ContextProperty": "context_id",
    "Context": "id",
}


def forget_old_runs(metadata: Any, name: str, keep: int, unfinished: Collection[str]) -> None:
    """`metadata` is a ConnectionConfig. A cached output stays while a kept run uses it."""
    server = metadata.mysql
    try:
        with (
            pymysql.connect(
                host=server.host,
                port=server.port,
                user=server.user,
                password=server.password.encode(),
                database=server.database,
            ) as connection,
            connection.cursor() as cursor,
        ):
            cursor.execute(_RUNS, [name])
            for run, run_id in cursor.fetchall()[keep:]:
                if run_id not in unfinished:
                    _forget(cursor, run)
                    connection.commit()
    except pymysql.MySQLError as error:
        log.warning("Retention cannot delete old runs from the database: %s", error)


def _forget(cursor: Any, run: int) -> None:
    """Its executions, and the artifacts and contexts that no other execution uses."""
    executions = _select(cursor, "Association", "execution_id", where="context_id", among={run})
    events = _select(cursor, "Event", "id", where="execution_id", among=executions)
    artifacts = _select(cursor, "Event", "artifact_id", where="execution_id", among=executions)
    contexts = _select(cursor, "Association", "context_id", where="execution_id", among=executions)
    _delete(cursor, {"EventPath": "event_id"}, events)
    _delete(cursor, _EXECUTION, executions)
    artifacts -= _select(cursor, "Event", "artifact_id", where="artifact_id", among=artifacts)
    _delete(cursor, _ARTIFACT, artifacts)
    contexts -= _select(cursor, "Association", "context_id", where="context_id", among=contexts)
    _delete(cursor, _CONTEXT, contexts)


def _select(cursor: Any, table: str, column: str, *, where: str, among: set[int]) -> set[int]:
    if not among:
        return set()
    cursor.execute(f"SELECT DISTINCT {column} FROM {table} WHERE {where} IN %s", [tuple(among)])
    return {value for (value,) in cursor.fetchall()}


def _delete(cursor: Any, tables: dict[str, str], ids: set[int]) -> None:
    if ids:
        for table, column in tables.items():
            cursor.execute(f"DELETE FROM {table} WHERE {column} IN %s", [tuple(ids)])
