"""ML Metadata on MySQL. The credentials go from a Secret to the pod's environment."""

import os
from typing import Any

from pixelgate.components.common.errors import PixelgateError
from pixelgate.pipeline.kubeflow.options import MysqlOptions

USER, PASSWORD = "PIXELGATE_MYSQL_USER", "PIXELGATE_MYSQL_PASSWORD"
OUR_SERVICE = "pixelgate-mysql"


def credential_secrets(options: MysqlOptions) -> dict[str, str]:
    return {USER: f"{options.secret}/user", PASSWORD: f"{options.secret}/password"}


def connect(options: MysqlOptions) -> Any:
    """A ConnectionConfig that works; or None, for SQLite, where there are no credentials.

    That is only ever outside a cluster, since a pod does not start without its Secret.
    """
    if USER not in os.environ:
        return None
    from ml_metadata import MetadataStore
    from tfx.orchestration.metadata import mysql_metadata_connection_config

    host = options.host or OUR_SERVICE
    connection = mysql_metadata_connection_config(
        host, options.port, options.database, os.environ[USER], os.environ.get(PASSWORD, "")
    )
    try:
        MetadataStore(connection)
    except RuntimeError as error:
        raise PixelgateError(
            f"Cannot open the database {options.database} on {host}:{options.port}. Check that "
            f"the server is up, and accepts the user and password in the Secret {options.secret}. "
            f"ML Metadata says: {error}"
        ) from None
    return connection
