"""A Flower app that trains a network with BatchNorm by FedAdam."""
