"""Reads settings from the variables PURIFY_<FIELD>. Importing this loads pydantic."""

import dataclasses
from typing import Any, Self

from pydantic import ValidationError, create_model
from pydantic_settings import BaseSettings, SettingsConfigDict

from purify.pipelines.core.errors import SettingsError
from purify.pipelines.options.fields import variable_of


class Variables(BaseSettings):
    model_config = SettingsConfigDict(
        frozen=True,
        use_attribute_docstrings=True,
        env_prefix="PURIFY_",
        env_ignore_empty=True,
        enable_decoding=False,
        extra="ignore",
    )

    @classmethod
    def read(cls, **given: Any) -> Self:
        """`given` outranks the variables."""
        try:
            return cls(**given)
        except ValidationError as error:
            first = error.errors()[0]
            variable = variable_of(str(first["loc"][0]))
            if first["type"] == "missing":
                raise SettingsError(f"{variable} is not set: set it, or run `purify up`") from None
            raise SettingsError(f"{variable}: {first['msg']}") from None


def read_variables(settings: type, **fields: Any) -> dict[str, Any]:
    """The fields of a dataclass that the variables set. `fields` are pydantic's, for odd ones."""
    own: dict[str, Any] = {
        each.name: (each.type, each.default) for each in dataclasses.fields(settings)
    }
    found = create_model("Variables", __base__=Variables, **own | fields).read()
    return {name: getattr(found, name) for name in found.model_fields_set}
