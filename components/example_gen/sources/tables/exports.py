"""Labelling tools' exports, as an entry for each image: Label Studio, COCO, Datumaro and CVAT."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from defusedxml import ElementTree

from pixelgate.components.example_gen.sources.item import kept_apart
from pixelgate.components.example_gen.sources.tables.sheet import Entry

_LABEL_STUDIO_VALUES = ("choices", "rectanglelabels", "polygonlabels", "labels")


def from_json(value: Any) -> list[Entry] | None:
    """None unless the JSON has the shape of an export."""
    if isinstance(value, list) and value and all(map(_is_a_task, value)):
        return _label_studio(value)
    if _has(value, "images", "annotations", "categories") or _is_bare_coco(value):
        return _coco(value)
    if _has(value, "items", "categories"):
        return _datumaro(value)
    return None


def from_xml(path: Path) -> list[Entry]:
    """CVAT has an element for each image, with its tags and its shapes in it."""
    root = ElementTree.parse(path).getroot()
    images = [image for image in root.findall("image") if image.get("name")]
    if not images:
        raise ValueError("of XML, only CVAT's export for images and Pascal VOC's files are read")
    entries = []
    for image in images:
        labels = [part.get("label") for part in image.findall("tag") or image]
        entries.append({"image": image.get("name"), "label": labels} | _split(image.get("subset")))
    if len({label for entry in entries for label in entry["label"]}) == 1:
        for entry, image in zip(entries, images, strict=True):  # Its attributes tell them apart.
            if attributes := {a.get("name"): a.text for a in image.iter("attribute")}:
                del entry["label"]
                entry |= attributes
    return entries


def pascal_voc_labels(path: Path) -> list[str]:
    return [name.text for name in ElementTree.parse(path).getroot().findall("object/name")]


def _has(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)


def _is_a_task(value: Any) -> bool:
    return any(_has(value, "data", key) for key in ("annotations", "completions", "predictions"))


def _is_bare_coco(value: Any) -> bool:
    """Without `categories`. Its `image_id`s would pass for the names of numbered files."""
    if not _has(value, "images", "annotations"):
        return False
    has_ids = all(_has(image, "id", "file_name") for image in value["images"])
    return has_ids and all(_has(a, "image_id", "category_id") for a in value["annotations"])


def _split(subset: str | None) -> Entry:
    return {"subset": subset} if subset and subset != "default" else {}


def _label_studio(tasks: list[Entry]) -> list[Entry]:
    """What was imported with a task may be the very label that its annotation corrects."""
    answers = list(map(_answers, tasks))
    questions = {question for answered in answers for question in answered}
    if len(questions) == 1:
        answers = [{"label": list(answered.values())} for answered in answers]
    return [
        {key: value for key, value in task["data"].items() if key not in questions | {"label"}}
        | answered
        for task, answered in zip(tasks, answers, strict=True)
    ]


def _answers(task: Entry) -> Entry:
    """A column for each question. A model's predictions and skipped tasks are no answers."""
    answers: Entry = defaultdict(list)
    for annotation in task.get("annotations") or task.get("completions") or []:
        for result in [] if annotation.get("was_cancelled") else annotation.get("result", []):
            value, question = result.get("value", {}), result.get("from_name", "label")
            labels = [label for kind in _LABEL_STUDIO_VALUES for label in value.get(kind, [])]
            answers[question] += labels + ["/".join(path) for path in value.get("taxonomy", [])]
    return answers


def _coco(document: Entry) -> list[Entry]:
    """Annotations refer to images and categories by their ids, never by their order."""
    categories = document.get("categories", [])
    for key, entries in ("images", document["images"]), ("categories", categories):
        if len({entry["id"] for entry in entries}) < len(entries):
            raise ValueError(f"it is COCO, but two of its {key} have the same id")
    names = kept_apart({category["id"]: category["name"] for category in categories})
    labels = defaultdict(list)
    for annotation in document["annotations"]:
        category = annotation["category_id"]
        if names and category not in names:
            raise ValueError(f"it is COCO, but its categories lack the id {category}")
        labels[annotation["image_id"]].append(names.get(category, category))
    return [
        {"file_name": image["file_name"], "label": labels[image["id"]]}
        | _split(image.get("split") or image.get("subset"))
        for image in document["images"]
    ]


def _datumaro(document: Entry) -> list[Entry]:
    names = [label["name"] for label in document["categories"]["label"]["labels"]]
    return [
        {
            "image": item.get("image", {}).get("path", item["id"]),
            "label": [names[int(a["label_id"])] for a in item["annotations"] if a.get("label_id")],
        }
        for item in document["items"]
    ]
