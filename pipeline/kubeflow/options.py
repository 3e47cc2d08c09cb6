from typing import Annotated, Literal

from pydantic import Field, model_validator

from pixelgate.components.common.options import Options

_OBJECT_NAME = r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?"

ObjectName = Annotated[str, Field(pattern=f"^{_OBJECT_NAME}$")]
Label = Annotated[str, Field(pattern=r"^[-A-Za-z0-9_./]*$")]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
SecretKey = Annotated[str, Field(pattern=f"^{_OBJECT_NAME}/[-A-Za-z0-9_.]+$")]


class Resources(Options):
    cpu: float = Field(1, ge=0.01)
    """Cores reserved for the step's pod. It uses more when the node has them free."""
    memory_gb: float = Field(4, ge=0.1)
    """Memory reserved for the pod, and its limit."""


class Toleration(Options):
    key: Label
    operator: Literal["Equal", "Exists"] = "Equal"
    value: Label | None = None
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None

    @model_validator(mode="after")
    def _exists_has_no_value(self) -> "Toleration":
        if self.operator == "Exists" and self.value:
            raise ValueError("the operator Exists takes no value")
        return self


class TrainerResources(Resources):
    cpu: float = Field(2, ge=0.01)
    """Cores reserved for the Trainer's pod or each worker's, and for the Tuner's."""
    memory_gb: float = Field(8, ge=0.1)
    """Memory reserved for that pod, and its limit."""
    gpus: int = Field(0, ge=0)
    """NVIDIA GPUs for that pod. They need the CUDA image."""
    node_selector: dict[Label, Label] = Field(default={})
    """Labels that its node must have."""
    tolerations: tuple[Toleration, ...] = ()
    """Taints that it accepts, each with `key`, `operator`, `value` and `effect`."""


class VolumeOptions(Options):
    claim: ObjectName | None = None
    """A ReadWriteMany claim of your own. Automatic: the manifests make one, `pixelgate`."""
    size_gb: int = Field(100, ge=1)
    """The size of the claim that the manifests make."""
    storage_class: ObjectName | None = None
    """Its storage class. Automatic: the cluster's default."""


class MysqlOptions(Options):
    host: str | None = Field(None, pattern=r"^[-A-Za-z0-9_.]+$")
    """A server of your own for ML Metadata. Automatic: the manifests start one."""
    port: int = Field(3306, ge=1, le=65535)
    """The port of your server."""
    database: str = Field("pixelgate", pattern=r"^[A-Za-z0-9_]{1,64}$")
    """The database on your server."""
    secret: ObjectName = "pixelgate-mysql"
    """The Secret that holds the keys `user` and `password`."""

    @model_validator(mode="after")
    def _own_server_settings_need_a_host(self) -> "MysqlOptions":
        if not self.host and (self.port, self.database) != (3306, "pixelgate"):
            raise ValueError("port and database are for a server of your own, so set host too")
        return self


class KubeflowOptions(Options):
    retries: int = Field(2, ge=0, le=100)
    """How often a step is started again after a crash. The Trainer resumes from a checkpoint."""
    fail_on_rejection: bool = True
    """Ends the run with a task, `verdict`, that fails if the gate rejected the model."""
    service_account: ObjectName | None = None
    """An account of your own for the runs. Automatic: the installation's default."""
    image_pull_secret: ObjectName | None = None
    """The Secret that opens a private registry."""
    secrets: dict[Variable, SecretKey] = Field(default={})
    """Environment variables for the steps, each from a Secret: `HF_TOKEN: secret-name/key`."""
    volume: VolumeOptions = VolumeOptions()
    mysql: MysqlOptions = MysqlOptions()
    example_gen: Resources = Resources()
    reviewer: Resources = Resources()
    transform: Resources = Resources()
    trainer: TrainerResources = TrainerResources()
    evaluator: Resources = Resources()
    pusher: Resources = Resources()
