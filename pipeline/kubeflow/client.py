"""kfp's client, with deadlines and with errors that say what to do."""

import json
import re
from functools import partial
from http import HTTPStatus
from typing import Any

import kfp
from kfp_server_api import ApiException
from urllib3.exceptions import HTTPError

from pixelgate.components.common.errors import InputError, PixelgateError

SECONDS = (10, 60)
"""To connect, and to answer."""


class UnavailableError(PixelgateError):
    """Trying again later may work."""


class Client(kfp.Client):
    def __init__(self, host: str, namespace: str | None = None, token: str | None = None) -> None:
        # Without a host, kfp would pick a cluster by itself.
        if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", host):
            raise InputError("--host must be a plain URL, such as http://localhost:8888.")
        token = (token or "").strip().removeprefix("Bearer ")
        if not re.fullmatch(r"[!-~]*", token):
            raise InputError("The token holds spaces or other characters that no token has.")
        self.host, self._has_token = host.rstrip("/"), bool(token)
        # Given a namespace of its own, kfp neither calls the server nor looks for a pod's.
        super().__init__(host=self.host, existing_token=token, namespace="unset")
        self._context_setting["namespace"] = namespace or ""

        transport = self._run_api.api_client
        transport.request = partial(self._request, transport.request)
        if self.get_kfp_healthz().multi_user and not namespace:
            raise InputError(f"{self.host} has several users. Name your profile with --namespace.")

    def link(self, page: str, identifier: str) -> str:
        return f"{self.host}/#/{page}/details/{identifier}"

    def _request(self, send: Any, *arguments: Any, **options: Any) -> Any:
        try:
            response = send(*arguments, **options | {"_request_timeout": SECONDS})
        except HTTPError as error:
            cause = str(getattr(error, "reason", error)).rpartition(": ")[2]
            raise UnavailableError(f"Cannot reach Kubeflow at {self.host}: {cause}") from None
        except ApiException as error:
            raise self._explained(error) from None
        if "html" in response.getheader("content-type", ""):
            raise InputError(
                f"{self.host} answered with a web page, not as Kubeflow's API. If that is a login "
                "page, give a token. Behind Kubeflow's dashboard, the API's URL ends in /pipeline."
            )
        return response

    def _explained(self, error: ApiException) -> PixelgateError:
        try:
            reply = json.loads(error.body)
            detail = reply.get("message") or reply["error_message"]
        except (ValueError, TypeError, KeyError, AttributeError):
            detail = error.reason
        if error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            problem = "refused the token" if self._has_token else "needs a token"
            return InputError(
                f"{self.host} {problem} ({error.status}: {detail}). "
                "Check PIXELGATE_TOKEN or --token, and --namespace."
            )
        kind = PixelgateError if 400 <= error.status < 500 else UnavailableError
        return kind(f"Kubeflow at {self.host} answered {error.status}: {detail}")
