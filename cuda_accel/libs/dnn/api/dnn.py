"""`dev.dnn`, from its families of layers."""

from __future__ import annotations

from .activations import Activations, Softmax
from .attention import Attention
from .convolution import Convolution
from .dropout import Dropout
from .norms import LocalResponse, Norms
from .pooling import Pooling
from .recurrent import Recurrent


class Dnn(
    Convolution, Pooling, Activations, Softmax, Dropout, LocalResponse, Norms, Recurrent, Attention
):
    """`dev.dnn`. Names, defaults and results follow `torch.nn.functional`.

    Shapes are always (batch, channels, *space), and strides alone say whether channels come last.
    Gradients are the `*_backward` methods. Every method may be called from any thread.

    `out=x` works in place. For several gradients, `out` is a tuple with a buffer or None for each.
    """
