"""From the name that a user gives to a backbone or an adviser."""

from dataclasses import dataclass, field

from evo.agents.backbone import OFFLINE, Adviser, Backbone
from evo.agents.meter import Meter
from evo.agents.offline import Offline
from evo.errors import EvoError
from evo.workspace.config import Config
from evo.workspace.workspace import Workspace


@dataclass(frozen=True)
class Models:
    """The models of one run. They share an endpoint, a meter and the replay cache."""

    workspace: Workspace
    config: Config
    api_base: str | None = None
    meter: Meter = field(default_factory=Meter)

    def backbone(self, name: str) -> Backbone:
        if name != OFFLINE:
            raise EvoError(f"There is no backbone `{name}`.", "Use offline.")
        return Offline()

    def adviser(self, name: str) -> Adviser:
        raise EvoError(f"There is no model `{name}`.", "Use offline.")
