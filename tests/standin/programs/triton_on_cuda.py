"""It runs on a GPU too."""

import torch
import triton
import triton.language as tl


@triton.jit
def double(addresses):
    y = tl.load(addresses + tl.program_id(0)).to(tl.pointer_type(tl.float32)) + tl.arange(0, 4)
    tl.store(y, 2 * tl.load(y))


host = torch.arange(4.0)
moved, made = host.cuda(), torch.ones(4, device="cuda") + 1
assert moved.is_cuda and made.device == torch.device("cuda", 0) and not host.is_cuda
assert moved.to("cuda") is moved and torch.empty_like(made).is_cuda and not made.cpu().is_cuda
assert torch.cuda.is_available() and torch.cuda.get_device_capability() >= (7, 5)
before = made.cpu()
with torch.cuda.device(made.device):
    double[(2,)](torch.tensor([moved.data_ptr(), made.data_ptr()], device=made.device))
torch.cuda.synchronize()
torch.testing.assert_close(moved.cpu(), 2 * host)
torch.testing.assert_close(made, 2 * before.to(made.device))

layer = torch.nn.Linear(4, 2).to("cuda")
layer(made).sum().backward()
torch.optim.SGD(layer.parameters(), lr=1).step()
assert layer.weight.is_cuda and layer.weight.grad.tolist() == [[4] * 4] * 2
print("right")
