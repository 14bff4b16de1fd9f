"""The pictures of a question, as HTML."""

from base64 import b64encode
from html import escape

from grading.workflow.schemes import pictures
from grading.workflow.schemes.pictures import Picture


def of_item(exam_id: int, item_id: str) -> str:
    return "".join(map(as_html, pictures.of_item(exam_id, item_id)))


def as_html(picture: Picture) -> str:
    """It is part of the page, and has no address of its own that someone without a role could open."""
    kind = "png" if picture.content.startswith(b"\x89PNG") else "jpeg"
    source = f"data:image/{kind};base64,{b64encode(picture.content).decode()}"
    return (
        '<details class="sm-picture"><summary title="Click to change its size">'
        f'<img src="{source}" alt="{escape(picture.description)}"></summary></details>'
    )
