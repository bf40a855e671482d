"""Trains a small convolutional network to tell which way noisy stripes run, with no framework.

Runs on a GPU or, slowly, on the mock, and needs NVRTC:

    python examples/train_convnet.py [steps batch]

Each layer's gradient is a `*_backward` call. A whole step, from the forward pass to the update, is
captured once as a graph, and then launched for each new batch.
"""

import sys

import numpy as np

import cuda_accel as ca

SIDE, CLASSES, CHANNELS = 12, 4, (8, 16)
RATE, MOMENTUM, DROPOUT = 0.1, 0.8, 0.1


def stripes(random, count):
    """Images, and as one-hot rows, the directions of their stripes."""
    labels = random.integers(CLASSES, size=count)
    angle = (np.pi / CLASSES * labels).reshape(-1, 1, 1, 1)
    pitch, phase = random.uniform(1, 2, angle.shape), random.uniform(0, 2 * np.pi, angle.shape)
    down, across = np.indices((SIDE, SIDE))
    images = np.sin(pitch * (down * np.cos(angle) + across * np.sin(angle)) + phase)
    images += 0.5 * random.standard_normal(images.shape)
    return images.astype(np.float32), np.eye(CLASSES, dtype=np.float32)[labels]


def initial_parameters(dev):
    """A weight and a bias for each of three convolutions. The last is the classifier."""
    parameters = []
    for outputs, inputs, side in zip((*CHANNELS, CLASSES), (1, *CHANNELS), (3, 3, 1), strict=True):
        spread = (2 / (inputs * side * side)) ** 0.5
        parameters.append(dev.rng.normal(0, spread, (outputs, inputs, side, side), np.float32))
        parameters.append(dev.zeros(outputs, np.float32))
    return parameters


def forward(dnn, parameters, images, training):
    """Each class's log-probability, and a function from their gradient to the parameters'."""
    w1, b1, w2, b2, w3, b3 = parameters
    first = dnn.conv2d(images, w1, b1, padding=1)
    active = dnn.relu(first)
    pooled = dnn.max_pool2d(active, 2)
    second = dnn.conv2d(pooled, w2, b2, padding=1)
    features = dnn.adaptive_avg_pool2d(dnn.relu(second), 1)
    kept, mask = dnn.dropout(features, DROPOUT, training, return_mask=True)
    logs = dnn.log_softmax(dnn.conv2d(kept, w3, b3).reshape(-1, CLASSES))

    def backward(grad):
        grad = dnn.log_softmax_backward(grad, logs).reshape(-1, CLASSES, 1, 1)
        grad, dw3, db3 = dnn.conv2d_backward(grad, kept, w3)
        grad = dnn.dropout_backward(grad, mask, DROPOUT)
        grad = dnn.relu_backward(dnn.adaptive_avg_pool2d_backward(grad, second), second)
        grad, dw2, db2 = dnn.conv2d_backward(grad, pooled, w2, padding=1)
        grad = dnn.relu_backward(dnn.max_pool2d_backward(grad, active, 2), first)
        _, dw1, db1 = dnn.conv2d_backward(grad, images, w1, padding=1, wanted=("weight", "bias"))
        return dw1, db1, dw2, db2, dw3, db3

    return logs, backward


@ca.fuse
def descend(value, velocity, gradient):
    velocity = MOMENTUM * velocity + gradient
    return value - RATE * velocity, velocity


def train(dev, random, steps, batch):
    parameters = initial_parameters(dev)
    velocities = [dev.zeros(each.shape, each.dtype) for each in parameters]
    images, targets = map(dev.upload, stripes(random, batch))
    with dev.capture() as step:
        logs, backward = forward(dev.dnn, parameters, images, training=True)
        # The cross-entropy is linear in the log-probabilities, so these are also its gradient.
        weights = targets * (-1 / batch)
        loss = dev.tensor.sum(weights * logs)
        for value, velocity, gradient in zip(
            parameters, velocities, backward(weights), strict=True
        ):
            descend(value, velocity, gradient, out=(value, velocity))
    for number in range(1, steps + 1):
        for buffer, values in zip((images, targets), stripes(random, batch), strict=True):
            buffer.copy_from(values)
        step.launch()
        if number in (1, steps) or number % 25 == 0:
            print(f"step {number}: loss {loss.item():.3f}")
    return parameters


def main(steps=200, batch=64):
    random = np.random.default_rng(0)
    with ca.open_device() as dev:
        dev.rng.seed(0)
        print(f"training on {dev.name} ({dev.backend})")
        parameters = train(dev, random, steps, batch)
        images, targets = stripes(random, 4 * batch)
        logs, _ = forward(dev.dnn, parameters, dev.upload(images), training=False)
        right = np.mean(logs.numpy().argmax(1) == targets.argmax(1))
    print(f"{right:.0%} of new images are classed correctly")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
