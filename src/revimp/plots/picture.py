"""A finished plot with its words."""

import base64
from dataclasses import dataclass
from typing import ClassVar

from revimp.files import digest


@dataclass(frozen=True)
class Picture:
    title: str
    key: str
    svg: str
    PATTERN: ClassVar[str] = f"figures/{'[0-9a-f]' * 12}.svg"  # matches every `file`, and no figure of the user's

    @property
    def data_url(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"

    @property
    def file(self) -> str:
        return f"figures/{digest(self.svg)[:12]}.svg"
