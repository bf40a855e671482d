"""cuDNN 5's calls for recurrent networks."""

from __future__ import annotations

import math
from collections.abc import Iterable

from .._base import Handle
from .._cffi import driver
from .._memory import MemPtr
from ._constants import CUDNN_TENSOR_NCHW
from ._descriptors import (
    DropoutDescriptor,
    FilterDescriptor,
    TensorDescriptor,
    tensor_type_and_dims,
)
from ._dropout import Dropout
from ._library import ITEMSIZES, cudnn, require
from ._network import Network, RNNDescriptor, Unrolled

Steps = Iterable[Handle]

# cudnnForwardMode_t
_INFERENCE, _TRAINING = 0, 1

# The reserve spaces in which no backward pass has followed the latest forward one, by address.
_without_gradient: set[int] = set()


class Recurrent(Dropout):
    """Each time step has a descriptor of (batch, size, 1), and the steps' data lie end to end.

    The batch may shrink from step to step. A state is (layers * directions, batch, hidden size),
    and may be None, for zeros or if it is not wanted.

    cuDNN 9's backward calls may overwrite the reserve space, so each works on a copy and can be
    repeated. The reserve space holds what the forward pass left and then what the data's backward
    pass left. The weights' backward pass has its copy at the end of the work space.
    """

    def get_rnn_workspace_size(self, rnn_desc: Handle, xdescs: Steps) -> int:
        """Enough for inference and for training."""
        net = Unrolled("cudnnGetRNNWorkspaceSize", self, rnn_desc, xdescs)
        return max(net.spaces(self, _INFERENCE)[0], sum(net.spaces(self, _TRAINING)))

    def get_rnn_training_reserve_size(self, rnn_desc: Handle, xdescs: Steps) -> int:
        net = Unrolled("cudnnGetRNNTrainingReserveSize", self, rnn_desc, xdescs)
        return 2 * net.spaces(self, _TRAINING)[1]

    def get_rnn_params_size(
        self, rnn_desc: Handle, xdesc: Handle, data_type: int | None = None
    ) -> int:
        """The bytes of all the weights and biases."""
        function = "cudnnGetRNNParamsSize"
        if data_type is None:
            data_type = RNNDescriptor._of(rnn_desc, function).data_type
        return Network(function, self, rnn_desc, xdesc, data_type).weight_bytes

    def get_rnn_lin_layer_matrix_params(
        self, rnn_desc: Handle, layer: int, xdesc: Handle, wdesc: Handle, w: Handle,
        lin_layer_id: int, lin_layer_mat_desc: Handle,
    ) -> MemPtr:  # fmt: skip
        """One row-major matrix within `w`. Its descriptor is set to (elements, 1, 1)."""
        net = Network("cudnnGetRNNLinLayerMatrixParams", self, rnn_desc, xdesc)
        return self._parameter(net, 0, layer, wdesc, w, lin_layer_id, lin_layer_mat_desc)

    def get_rnn_lin_layer_bias_params(
        self, rnn_desc: Handle, layer: int, xdesc: Handle, wdesc: Handle, w: Handle,
        lin_layer_id: int, lin_layer_bias_desc: Handle,
    ) -> MemPtr:  # fmt: skip
        """One bias within `w`. Its descriptor is set to (elements, 1, 1)."""
        net = Network("cudnnGetRNNLinLayerBiasParams", self, rnn_desc, xdesc)
        return self._parameter(net, 1, layer, wdesc, w, lin_layer_id, lin_layer_bias_desc)

    def rnn_forward_inference(
        self, rnn_desc: Handle, xdescs: Steps, x: Handle, hx_desc: Handle, hx: Handle,
        cx_desc: Handle, cx: Handle, wdesc: Handle, w: Handle, ydescs: Steps, y: Handle,
        hy_desc: Handle, hy: Handle, cy_desc: Handle, cy: Handle,
        workspace: Handle, workspace_size: int,
    ) -> None:  # fmt: skip
        net = Unrolled("cudnnRNNForwardInference", self, rnn_desc, xdescs, ydescs)
        cudnn.call(
            "cudnnRNNForward", self, net.rnn, _INFERENCE, None, net.x, x, net.y, y,
            *net.states((hx_desc, hx), (hy_desc, hy)),
            *net.states((cx_desc, cx), (cy_desc, cy), cells=True),
            *net.weights(wdesc, w), workspace_size, workspace, 0, None,
        )  # fmt: skip

    def rnn_forward_training(
        self, rnn_desc: Handle, xdescs: Steps, x: Handle, hx_desc: Handle, hx: Handle,
        cx_desc: Handle, cx: Handle, wdesc: Handle, w: Handle, ydescs: Steps, y: Handle,
        hy_desc: Handle, hy: Handle, cy_desc: Handle, cy: Handle,
        workspace: Handle, workspace_size: int, reserve_space: Handle, reserve_space_size: int,
    ) -> None:  # fmt: skip
        function = "cudnnRNNForwardTraining"
        given = RNNDescriptor._of(rnn_desc, function)
        if given.dropout_desc and given.num_layers > 1:
            dropout = DropoutDescriptor._of(given.dropout_desc, function)
            if dropout._dropout:
                self._give_states(dropout)
        net = Unrolled(function, self, rnn_desc, xdescs, ydescs)
        _, size = self._training_spaces(net, reserve_space, reserve_space_size)
        cudnn.call(
            "cudnnRNNForward", self, net.rnn, _TRAINING, None, net.x, x, net.y, y,
            *net.states((hx_desc, hx), (hy_desc, hy)),
            *net.states((cx_desc, cx), (cy_desc, cy), cells=True),
            *net.weights(wdesc, w), workspace_size, workspace, size, reserve_space,
        )  # fmt: skip
        _without_gradient.add(int(reserve_space))

    def rnn_backward_data(
        self, rnn_desc: Handle, ydescs: Steps, y: Handle, dy_descs: Steps, dy: Handle,
        dhy_desc: Handle, dhy: Handle, dcy_desc: Handle, dcy: Handle, wdesc: Handle, w: Handle,
        hx_desc: Handle, hx: Handle, cx_desc: Handle, cx: Handle, dx_descs: Steps, dx: Handle,
        dhx_desc: Handle, dhx: Handle, dcx_desc: Handle, dcx: Handle,
        workspace: Handle, workspace_size: int, reserve_space: Handle, reserve_space_size: int,
    ) -> None:  # fmt: skip
        net = Unrolled("cudnnRNNBackwardData", self, rnn_desc, dx_descs, ydescs, dy_descs)
        _, size = self._training_spaces(net, reserve_space, reserve_space_size)
        copy = self._copy(int(reserve_space), int(reserve_space) + size, size)
        cudnn.call(
            "cudnnRNNBackwardData_v8", self, net.rnn, None, net.y, y, dy, net.x, dx,
            *net.states((hx_desc, hx), (dhy_desc, dhy), (dhx_desc, dhx)),
            *net.states((cx_desc, cx), (dcy_desc, dcy), (dcx_desc, dcx), cells=True),
            *net.weights(wdesc, w), workspace_size, workspace, size, copy,
        )  # fmt: skip
        _without_gradient.discard(int(reserve_space))

    def rnn_backward_weights(
        self, rnn_desc: Handle, xdescs: Steps, x: Handle, hx_desc: Handle, hx: Handle,
        ydescs: Steps, y: Handle, workspace: Handle, workspace_size: int,
        dw_desc: Handle, dw: Handle, reserve_space: Handle, reserve_space_size: int,
    ) -> None:  # fmt: skip
        """Adds to `dw`. It must follow `rnn_backward_data`."""
        net = Unrolled("cudnnRNNBackwardWeights", self, rnn_desc, xdescs, ydescs)
        work, size = self._training_spaces(net, reserve_space, reserve_space_size)
        why = f"the work space must have {work + size} bytes, as get_rnn_workspace_size says"
        require(workspace and workspace_size >= work + size, net.function, why)
        why = "rnn_backward_data must come between the forward pass and this"
        require(int(reserve_space) not in _without_gradient, net.function, why)
        copy = self._copy(int(reserve_space) + size, int(workspace) + work, size)
        cudnn.call(
            "cudnnRNNBackwardWeights_v8", self, net.rnn, cudnn.library.CUDNN_WGRAD_MODE_ADD, None,
            net.x, x, *net.states((hx_desc, hx)), net.y, y, *net.weights(dw_desc, dw),
            work, workspace, size, copy,
        )  # fmt: skip

    def _training_spaces(self, net: Unrolled, reserve: Handle, given: int) -> tuple[int, int]:
        """cuDNN's own work and reserve sizes, if `reserve` has room for two of the latter."""
        work, size = net.spaces(self, _TRAINING)
        why = f"the reserve space must have {2 * size} bytes, as get_rnn_training_reserve_size says"
        require(reserve and given >= 2 * size, net.function, why)
        return work, size

    def _copy(self, source: int, target: int, size: int) -> int:
        stream = cudnn.get("uintptr_t", "cudnnGetStream", self)
        with self.context:
            driver.call("cuMemcpyDtoDAsync_v2", target, source, size, stream)
        return target

    def _parameter(
        self, net: Network, which: int, layer: int, wdesc: Handle, w: Handle, index: int,
        out_desc: Handle,
    ) -> MemPtr:  # fmt: skip
        """`which` is 0 for the matrix, and 1 for the bias."""
        count = net.given.num_linear_layers
        require(0 <= index < count, net.function, f"{index} is not a linear layer below {count}")
        found, addresses = (TensorDescriptor(), TensorDescriptor()), cudnn.new("uintptr_t[2]")
        cudnn.call(
            "cudnnGetRNNWeightParams", self, net.rnn, layer, *net.weights(wdesc, w), index,
            found[0], addresses, found[1], addresses + 1,
        )  # fmt: skip
        # With CUDNN_SKIP_INPUT the first layer has no input matrices.
        if not addresses[which]:
            return MemPtr(self.context, 0, w)
        elements = math.prod(tensor_type_and_dims(found[which])[1])
        descriptor = FilterDescriptor._of(out_desc, net.function)
        descriptor.set_nd(net.data_type, (elements, 1, 1), CUDNN_TENSOR_NCHW)
        return MemPtr(self.context, addresses[which], w, elements * ITEMSIZES[net.data_type])
