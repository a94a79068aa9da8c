"""The legacy API's clients and parameters, as the nodes and records that the rounds work with."""

import random
from collections.abc import Iterator, Mapping
from typing import Any

from flwr.app import Array, ArrayRecord
from flwr.common import Parameters
from flwr.server import ClientManager, SimpleClientManager
from flwr.server.client_proxy import ClientProxy
from flwr.server.criterion import Criterion

from ._arrays import decode_model
from ._replies import NodeId

_NUMPY = "numpy.ndarray"


class Tensors(Mapping[str, Array]):
    """A list of tensors as a record, without work for each of them."""

    def __init__(self, parameters: Parameters) -> None:
        self._tensors = parameters.tensors

    def __len__(self) -> int:
        return len(self._tensors)

    def __iter__(self) -> Iterator[str]:
        return map(str, range(len(self)))

    def __getitem__(self, position: str) -> Array:
        return Array("", (), _NUMPY, self._tensors[int(position)])


class DrawnClients(SimpleClientManager):
    """Shows the inner strategy only the nodes that were drawn, and never waits for more."""

    def __init__(self, clients: list[ClientProxy]) -> None:
        super().__init__()
        self.clients = {client.cid: client for client in clients}

    def wait_for(self, num_clients: int, timeout: int = 0) -> bool:
        return len(self) >= num_clients

    def sample(
        self,
        num_clients: int,
        min_num_clients: int | None = None,
        criterion: Criterion | None = None,
    ) -> list[ClientProxy]:
        fit = [one for one in self.clients.values() if criterion is None or criterion.select(one)]
        return fit if num_clients >= len(fit) else random.sample(fit, num_clients)


class Everyone(ClientProxy):
    """The sender of the robust result, which is no node."""

    node_id = 0

    def _refuse(self, *given: Any, **named: Any) -> Any:
        raise TypeError("the robust result comes from no node, so there is none to ask")

    get_properties = get_parameters = fit = evaluate = reconnect = _refuse


def node_of(client: ClientProxy) -> NodeId:
    """The id that the SuperLink knows it by, or else its cid."""
    node = getattr(client, "node_id", None)
    return node if isinstance(node, int) else client.cid


def clients_of(manager: ClientManager) -> dict[NodeId, ClientProxy]:
    # Another thread adds the clients that connect.
    return {node_of(client): client for client in list(manager.all().values())}


def to_record(parameters: Parameters) -> ArrayRecord:
    """The server's own model. Its arrays share their bytes with `parameters`."""
    record = ArrayRecord(dict(Tensors(parameters)))
    for key, values in decode_model(record).items():
        record[key].dtype, record[key].shape = str(values.dtype), values.shape
    return record


def to_parameters(arrays: ArrayRecord) -> Parameters:
    return Parameters([array.data for array in arrays.values()], _NUMPY)
