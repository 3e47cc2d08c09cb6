"""A stand-in for Kubeflow's API on loopback. With the swagger file, it checks both directions."""

import json
import re
import threading
import uuid
from contextlib import contextmanager
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import jsonschema

from tests.support import SHARED

SWAGGER = SHARED / "specs" / "kfp-2.17-api.swagger.json"
PAGE_SIZE = 2
PREFIX = "/apis/v2beta1/"


class Swagger:
    def __init__(self):
        self.spec = json.loads(SWAGGER.read_bytes(), object_hook=self._as_the_server_reads)

    @staticmethod
    def _as_the_server_reads(schema):
        if schema.get("format") == "int64":
            schema["type"] = ["string", "integer"]
        if schema.get("type") == "object" and "properties" in schema:
            schema.setdefault("additionalProperties", False)
        return schema

    def check(self, method, path, query, body, reply):
        paths = self.spec["paths"]
        matching = [
            template
            for template in paths
            if method in paths[template] and re.fullmatch(re.sub("{.+?}", "[^/:]+", template), path)
        ]
        [operation] = [paths[template][method] for template in matching]
        parameters = operation.get("parameters", [])
        assert set(query) <= {p["name"] for p in parameters if p["in"] == "query"}, query
        for parameter in parameters:
            if parameter["in"] == "body":
                self._validate(body, parameter["schema"])
            elif parameter["in"] == "formData":
                assert parameter["name"] in body
        self._validate(reply, operation["responses"]["200"]["schema"])

    def _validate(self, value, schema):
        schema = schema | {"definitions": self.spec["definitions"]}
        jsonschema.Draft4Validator(schema).validate(value)


class RefusedError(Exception):
    """What a real server answers with a 400."""


class Kubeflow:
    def __init__(self):
        self.version, self.allowed_accounts = (2, 18), set()
        self.url, self.token, self.multi_user = "", None, False
        self.experiments, self.pipelines, self.pipeline_versions = [], [], []
        self.recurring_runs, self.runs, self.packages = [], [], {}
        self.run_progress = [{"state": "RUNNING"}, {"state": "SUCCEEDED"}]
        self.overrides = {}
        """By method and path: replies to give first, each a status, a content type and a body."""
        self.most_enabled, self.violations = 0, []

    def answer(self, method, parts, query, body):
        match method, parts:
            case "get", ["healthz"]:
                return {"multi_user": self.multi_user}
            case "get", ["experiments"]:
                [name] = [p["stringValue"] for p in json.loads(query["filter"])["predicates"]]
                wanted = {"display_name": name, "namespace": query.get("namespace", "")}
                return self._page("experiments", query, **wanted)
            case "post", ["experiments"]:
                return self._add("experiment", body)
            case "get", ["pipelines"]:
                return self._page("pipelines", query, namespace=query.get("namespace", ""))
            case "post", ["pipelines", "upload"]:
                fields = {"display_name": query["name"], "namespace": query.get("namespace", "")}
                pipeline = self._add("pipeline", fields)
                self._add_version(pipeline["pipeline_id"], query["name"], body)
                return pipeline
            case "get", ["pipelines", pipeline_id, "versions"]:
                return self._page("pipeline_versions", query, pipeline_id=pipeline_id)
            case "post", ["pipelines", "upload_version"]:
                return self._add_version(query["pipelineid"], query["name"], body)
            case "post", ["runs"]:
                return self._add("run", body | self._account(body))
            case "get", ["runs"]:
                return self._page("runs", query, experiment_id=query["experiment_id"])
            case "get", ["runs", run_id]:
                return self._find("run", run_id) | self.run_progress.pop(0)
            case "get", ["recurringruns"]:
                page = self._page("recurring_runs", query, experiment_id=query["experiment_id"])
                return {key.replace("recurring_runs", "recurringRuns"): page[key] for key in page}
            case "post", ["recurringruns"]:
                concurrency = {"max_concurrency": str(body["max_concurrency"])}
                account = self._account(body if self.version >= (2, 17) else {})
                return self._add("recurring_run", body | concurrency | account)
            case "post", ["recurringruns", schedule_id, "enable" | "disable" as mode]:
                self._find("recurring_run", schedule_id)["mode"] = mode.upper()
                return {}
            case "delete", ["recurringruns", schedule_id]:
                self.recurring_runs.remove(self._find("recurring_run", schedule_id))
                for run in self.runs:  # The schedule owns their workflows.
                    if run.get("recurring_run_id") == schedule_id and run["state"] == "RUNNING":
                        run["state"] = "FAILED"
                return {}
        raise AssertionError(f"unexpected {method} {parts}")

    def _account(self, body):
        default = "default-editor" if self.multi_user else "pipeline-runner"
        account = body.get("service_account") or default
        if self.version >= (2, 18) and account not in {default, *self.allowed_accounts}:
            raise RefusedError(f"service account {account} is not allowed")
        return {"service_account": account}

    def _add(self, kind, fields):
        item = fields | {f"{kind}_id": str(uuid.uuid4())}
        getattr(self, f"{kind}s").append(item)
        return item

    def _add_version(self, pipeline_id, name, form):
        fields = {"pipeline_id": pipeline_id, "display_name": name}
        assert not any(fields.items() <= known.items() for known in self.pipeline_versions)
        version = self._add("pipeline_version", fields)
        self.packages[version["pipeline_version_id"]] = form["uploadfile"].decode()
        return version

    def _find(self, kind, identifier):
        return next(item for item in getattr(self, f"{kind}s") if item[f"{kind}_id"] == identifier)

    def _page(self, field, query, **wanted):
        items = [
            item
            for item in getattr(self, field)
            if all(item.get(key, "") == value for key, value in wanted.items())
        ]
        start = int(query.get("page_token") or 0)
        end = start + PAGE_SIZE
        token = str(end) if end < len(items) else ""
        page = {field: items[start:end], "total_size": len(items), "next_page_token": token}
        return {key: value for key, value in page.items() if value}


@contextmanager
def serving():
    kubeflow, swagger = Kubeflow(), Swagger() if SWAGGER.exists() else None

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            method, url, body = self.command.lower(), urlsplit(self.path), self.read_body()
            path, query = url.path.removeprefix(PREFIX), dict(parse_qsl(url.query))
            if replies := kubeflow.overrides.get((method, path)):
                return replies.pop(0)
            if kubeflow.token and self.headers["authorization"] != f"Bearer {kubeflow.token}":
                return 401, "application/json", '{"code": 16, "message": "Unauthenticated"}'
            reply = kubeflow.answer(method, re.split("[/:]", path), query, body)
            if swagger:
                swagger.check(method, url.path, query, body, reply)
            enabled = sum(schedule["mode"] == "ENABLE" for schedule in kubeflow.recurring_runs)
            kubeflow.most_enabled = max(kubeflow.most_enabled, enabled)
            return 200, "application/json", json.dumps(reply)

        def read_body(self):
            data = self.rfile.read(int(self.headers.get("content-length", 0)))
            if self.headers.get_content_maintype() != "multipart":
                return json.loads(data or "null")
            head = f"content-type: {self.headers['content-type']}\n\n".encode()
            return {
                part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
                for part in message_from_bytes(head + data).get_payload()
            }

        def do_GET(self):
            try:
                status, content_type, text = self.respond()
            except RefusedError as error:
                status, content_type = 400, "application/json"
                text = json.dumps({"code": 3, "message": str(error)})
            except Exception as error:
                kubeflow.violations.append(error)
                status, content_type, text = 400, "text/plain", repr(error)
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.end_headers()
            self.wfile.write(text.encode())

        do_POST = do_DELETE = do_GET  # noqa: N815

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        kubeflow.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield kubeflow
        finally:
            server.shutdown()
    assert not kubeflow.violations
