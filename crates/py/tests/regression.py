"""Nodes that fit a linear model, for both of Flower's APIs. Its arrays are "w" and "b"."""

import numpy as np
from flwr.app import Array, ArrayRecord, Message, MetricRecord, RecordDict
from flwr.client import NumPyClient
from flwr.common import ndarrays_to_parameters, parameters_to_ndarrays
from flwr.server import Server, SimpleClientManager
from flwr.server.client_proxy import ClientProxy

TRUTH = np.array([1.0, -2.0, 0.5, 0.3])


def start():
    return [np.zeros(3), np.zeros(1)]


def record(arrays, keys=("w", "b")):
    return ArrayRecord({key: Array(np.asarray(one)) for key, one in zip(keys, arrays, strict=True)})


def flat(arrays):
    arrays = arrays.to_numpy_ndarrays() if isinstance(arrays, ArrayRecord) else arrays
    return np.concatenate([np.ravel(one) for one in arrays])


def error(arrays):
    return np.linalg.norm(flat(arrays) - TRUTH)


def fit(index, arrays, pull=0.0):
    """Three gradient steps on the node's own data, held near the start with the strength `pull`."""
    random = np.random.default_rng(index)
    features = np.c_[random.normal(size=(40, 3)), np.ones(40)]
    targets = features @ TRUTH + 0.05 * random.normal(size=40)
    values = first = flat(arrays)
    for _ in range(3):
        residuals = features @ values - targets
        values = values - 0.1 * (residuals @ features / 40 + pull * (values - first))
    return [values[:3], values[3:]], float(residuals @ residuals / 40)


def attack(arrays):
    return [50 - one for one in arrays]


def reply(message, arrays, **metrics):
    content = {"arrays": arrays, "metrics": MetricRecord({"num-examples": 40, **metrics})}
    return Message(RecordDict(content), reply_to=message)


def honest(message, context, change=lambda arrays: arrays):
    sent, pull = message.content["arrays"], message.content["config"].get("proximal-mu", 0.0)
    arrays, loss = fit(context.node_config["partition-id"], sent.to_numpy_ndarrays(), pull)
    return reply(message, record(change(arrays)), loss=loss)


def hostile(message, context):
    return honest(message, context, attack)


class Client(NumPyClient):
    def __init__(self, index, change=lambda arrays: arrays):
        self.index, self.change = index, change

    def get_parameters(self, config):
        return self.change([one + self.index for one in start()])

    def fit(self, parameters, config):
        arrays, loss = fit(self.index, parameters, config.get("proximal_mu", 0.0))
        return self.change(arrays), 40, {"loss": loss, "name": f"node {self.index}"}

    def evaluate(self, parameters, config):
        loss = fit(self.index, parameters)[1]
        return float(self.change([np.array(loss)])[0]), 40, {"index": self.index}


class Proxy(ClientProxy):
    """A legacy client in this process."""

    def __init__(self, cid, client):
        super().__init__(cid)
        self.client = client.to_client()

    def get_parameters(self, ins, timeout, group_id):
        return self.client.get_parameters(ins)

    def fit(self, ins, timeout, group_id):
        return self.client.fit(ins)

    def evaluate(self, ins, timeout, group_id):
        return self.client.evaluate(ins)

    get_properties = reconnect = None


def initial():
    return ndarrays_to_parameters(start())


def run_legacy(strategy, clients, rounds):
    """Flower's own legacy server, on clients "00", "01" and so on. Gives its model and history."""
    manager = SimpleClientManager()
    for index, client in enumerate(clients):
        manager.register(Proxy(f"{index:02}", client))
    server = Server(client_manager=manager, strategy=strategy)
    history, _ = server.fit(rounds, None)
    return parameters_to_ndarrays(server.parameters), history
