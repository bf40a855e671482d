"""A Monte Carlo price of a European call, checked against Black and Scholes."""

import math
from statistics import NormalDist

import numpy as np

import cuda_accel as ca

spot, strike, rate, volatility, years = 100.0, 105.0, 0.03, 0.2, 1.5
paths, steps = 20_000, 12
dt = years / steps


@ca.fuse
def payoff(log_return):
    return np.maximum(spot * np.exp(log_return) - strike, 0) * math.exp(-rate * years)


with ca.open_device() as dev:
    dev.rng.seed(1)
    drift, spread = (rate - volatility**2 / 2) * dt, volatility * dt**0.5
    walks = dev.rng.normal(drift, spread, (paths, steps), np.float32).cumsum(axis=1)
    values = payoff(walks[:, -1])
    price, error = values.mean().item(), values.std().item() / paths**0.5

total = volatility * years**0.5
d = (math.log(spot / strike) + rate * years) / total + total / 2
exact = spot * NormalDist().cdf(d) - strike * math.exp(-rate * years) * NormalDist().cdf(d - total)
assert abs(price - exact) < 4 * error < 1, (price, exact, error)
print("ok")
